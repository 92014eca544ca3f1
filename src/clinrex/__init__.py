"""Learn readable regular expressions from labelled clinical notes, and turn notes into a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clinrex.batch.applying import apply as apply
    from clinrex.batch.applying import tabulate as tabulate
    from clinrex.batch.summarising import summarise as summarise
    from clinrex.classification.estimator import Classifier as Classifier
    from clinrex.errors import InputError as InputError
    from clinrex.extraction.estimator import Extractor as Extractor
    from clinrex.formats.reading import read_examples as read_examples
    from clinrex.formats.reading import read_notes as read_notes
    from clinrex.models.store import load as load
    from clinrex.text.records import Example as Example
    from clinrex.text.records import Note as Note
    from clinrex.text.records import Span as Span
    from clinrex.text.records import Value as Value

__version__ = "0.1.0"

# Imported on first use, so that applying a model does not wait for the training libraries.
_HOMES = {
    "Classifier": "classification.estimator",
    "Example": "text.records",
    "Extractor": "extraction.estimator",
    "InputError": "errors",
    "Note": "text.records",
    "Span": "text.records",
    "Value": "text.records",
    "apply": "batch.applying",
    "load": "models.store",
    "read_examples": "formats.reading",
    "read_notes": "formats.reading",
    "summarise": "batch.summarising",
    "tabulate": "batch.applying",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'clinrex' has no attribute {name!r}")
    return getattr(import_module(f"clinrex.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
