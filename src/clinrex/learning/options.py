"""The training options: which kind of model takes which, what each may be, and where defaults come from."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from clinrex.errors import InputError
from clinrex.text.keywords import as_keywords

if TYPE_CHECKING:
    from clinrex.models.store import TrainedModel

METHODS = {"extractor": ("scorecard", "redex"), "classifier": ("scorecard", "fallback")}
BASES = ("auto", "linear", "svm", "nb", "rf", "bert", "none")
MOST_ACCURATE_RULES = 150
"""A `max_rules` for where nobody needs to read the rules."""

_SHARED = ("keywords", "window", "method", "min_support", "max_rules", "reader_words", "start")
_OF_SCALES = ("unit", "range", "site_unit")
_OPTIONS = {
    "extractor": (*_SHARED, "label", "precision", "protected", "tiers", *_OF_SCALES),
    "classifier": (*_SHARED, "base", "encoder", "monte_carlo", "min_confidence"),
}
_NEEDS = {
    "protected": ("method", "redex"),
    "tiers": ("method", "redex"),
    "encoder": ("base", "bert"),
    "monte_carlo": ("base", "bert"),
}
_LEAST_COUNTS = {"window": 0, "min_support": 1, "max_rules": 1}
_MOST_COUNTED = 1_000_000


def check_options(kind: str, options: Mapping[str, Any]) -> None:
    """Refuse a value that an option cannot have. An option that is absent has its default."""
    get = options.get
    if get("method", "scorecard") not in METHODS[kind]:
        raise InputError(f"--method for {kind}s is {' or '.join(METHODS[kind])}.")
    for name, least in _LEAST_COUNTS.items():
        count = least if (name, get(name)) == ("max_rules", None) else get(name, least)
        if not (isinstance(count, Integral) and least <= int(count) <= _MOST_COUNTED):
            raise InputError(f"{_flag(name)} must be a whole number from {least} to {_MOST_COUNTED:,}.")
    if (precision := get("precision")) is not None and not (
        isinstance(precision, Real) and 0 < float(precision) < 1
    ):
        raise InputError("--precision must lie between 0 and 1, such as 0.95.")
    if not (isinstance(confidence := get("min_confidence", 0), Real) and 0 <= float(confidence) <= 1):
        raise InputError("--min-confidence is a probability, from 0 to 1.")
    if (label := get("label")) is not None and not (isinstance(label, str) and label.strip()):
        raise InputError("--label must be the name of one label. Leave it out to learn them all.")
    if get("tiers", 2) not in (1, 2):
        raise InputError("--tiers must be 1 or 2.")
    if not ((base := get("base", "auto")) in (None, *BASES) or hasattr(base, "fit")):
        raise InputError(f"--base is one of: {', '.join(BASES)}; or a scikit-learn classifier.")
    if get("method") == "fallback" and base in (None, "none"):
        raise InputError("--method fallback needs a base model. For rules alone, use --method scorecard.")
    in_use = {
        "protected": as_keywords(get("protected")),
        "tiers": get("tiers") == 1,
        "encoder": get("encoder"),
        "monte_carlo": get("monte_carlo"),
    }
    _refuse_idle([name for name in in_use if in_use[name]], options)


def combined(kind: str, given: Mapping[str, Any], inherited: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are given and not None, and for the others, those inherited that still apply."""
    given = {name: value for name, value in given.items() if value is not None and name != "start"}
    for other_kind, names in _OPTIONS.items():
        if misplaced := [name for name in names if name in given and name not in _OPTIONS[kind]]:
            raise InputError(f"{_flag(misplaced[0])} is only for {other_kind}s. Leave it out.")
    options = {name: value for name, value in {**inherited, **given}.items() if name in _OPTIONS[kind]}
    if "window" in given and not options.get("keywords"):
        raise InputError("--window counts the words around a keyword. Add --keywords, or leave it out.")
    _refuse_idle(given, options)
    options = {name: value for name, value in options.items() if not _is_idle(name, options)}
    check_options(kind, options)
    return options


def options_of(model: "TrainedModel") -> dict[str, Any]:
    """The options that a model was trained with."""
    stored_apart = {name: getattr(model, name) for name in ("keywords", "window", "method")}
    if model.reader_words:
        stored_apart["reader_words"] = model.reader_words
    if model.kind == "extractor" or any(rule.origin == "defined" for rule in model.rules):
        stored_apart["start"] = model
    return {**model.settings, **stored_apart, "min_support": model.privacy.min_support}


def _is_idle(name: str, options: Mapping[str, Any]) -> bool:
    """Whether an option would do nothing beside the others."""
    return name in _NEEDS and options.get(_NEEDS[name][0]) != _NEEDS[name][1]


def _refuse_idle(names: Iterable[str], options: Mapping[str, Any]) -> None:
    for name in names:
        if _is_idle(name, options):
            raise InputError(f"{_flag(name)} needs --{' '.join(_NEEDS[name])}. Add that, or leave it out.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
