"""`clinrex.discover`: the names that carry numbers in some notes, and those that a model misses."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from clinrex.batch.rows import ResultLayout, as_models
from clinrex.batch.sources import notes_anywhere
from clinrex.curation.discovery.alike import BY_SIZES_ALONE, Likeness
from clinrex.curation.discovery.names import is_a_verb, named_numbers
from clinrex.curation.discovery.results import (
    AMOUNT,
    MEASURED,
    MISSED,
    READY_MADE,
    Discovery,
    FoundName,
    MissedNames,
    UsualSize,
)
from clinrex.curation.discovery.sampling import GoodNotes, drawn
from clinrex.curation.discovery.tally import NameTally, Survey
from clinrex.errors import InputError
from clinrex.garbage import collected_seldom
from clinrex.learning.options import check_options
from clinrex.learning.privacy import DEFAULT_MIN_SUPPORT
from clinrex.models.extractor import ExtractorModel
from clinrex.models.store import load
from clinrex.progress import progress
from clinrex.text.keywords import hits
from clinrex.text.records import Note
from clinrex.variables.catalogue import variable_file, variable_files

DEFAULT_SAMPLE = 5_000
_BATCH_CHARACTERS = 1_000_000
_FEW_WITH_A_UNIT = 0.25
"""A unit that fewer of a name's numbers have is not suggested for it."""


def discover(
    notes: Any,
    models: object = None,
    *,
    sample: int | None = DEFAULT_SAMPLE,
    min_support: int = DEFAULT_MIN_SUPPORT,
    **reading: Any,
) -> Discovery:
    """What these notes measure. Print the result, or take its `rows()`.

    Args:
        notes: Whatever `apply` takes: paths, a frame, texts, or a database's URL.
        models: One or several extractors, as `apply` takes them, to find the names that each misses.
        sample: How many notes to draw at random. None reads them all.
        min_support: The privacy floor: how many patients must share a name, a unit or a size.
        reading: `query`, `omop`, `schema` and the options of `read_notes`.

    >>> found = discover([f"Ferritin {size} ng/mL." for size in (80, 95, 120)])
    >>> found.names[0].command
    'clinrex define ferritin --keywords ferritin --unit ng/mL -o ferritin.json'
    """
    check_options("extractor", {"min_support": min_support})
    if sample is not None and not (isinstance(sample, int) and sample > 0):
        raise InputError("--sample is a number of notes, so it is 1 or more.")
    given = {} if models is None else _given(models)
    ready_made = {
        name: model
        for name, path in variable_files().items()
        if isinstance(model := load(path), ExtractorModel)
    }
    with notes_anywhere(notes, **reading) as source:
        good = GoodNotes(source.blocks)
        chosen = good if sample is None else drawn(progress(good, "drawing", unit=" notes"), sample)
        survey = _surveyed(chosen, ready_made | {model.tag: model for model in given.values()})
    names = [
        _found(name, tally, _covering(tally, ready_made), min_support)
        for name, tally in survey.commonest()
        if len(tally.patients) >= min_support
    ]
    return Discovery(
        good.count,
        survey.notes,
        good.failed,
        min_support,
        by_patient=survey.ungrouped < survey.notes,
        names=[each for each in names if each.variable or (len(each.name) > 1 and not is_a_verb(each.name))],
        missed=[_missed(called, model, survey, ready_made, min_support) for called, model in given.items()],
    )


def _given(models: object) -> dict[str, ExtractorModel]:
    """Each model, by what a command would call it."""
    listed = models if isinstance(models, list | tuple) else [models]
    given = {}
    for source, model in zip(listed, as_models(listed), strict=True):
        if not isinstance(model, ExtractorModel) or not model.keywords:
            raise InputError(
                f"{model.name}: discover looks for other names of a number, so it needs an extractor with "
                "keywords. For what another model misses, use `clinrex report`."
            )
        called = os.fspath(source) if isinstance(source, str | os.PathLike) else f"{model.name}.json"
        given[model.tag if called in given else called] = model
    return given


@collected_seldom()
def _surveyed(notes: Iterable[Note], models: Mapping[str, ExtractorModel]) -> Survey:
    """The models are run, so that a variable covers a name only if it does take its numbers."""
    survey, layout = Survey(), ResultLayout(list(models.values()))
    for batch in _batches(progress(notes, "reading", unit=" notes")):
        _, results, bad = layout.read(batch, {})
        for at, note in enumerate(batch):
            values = {key: found[at] for key, found in zip(models, results, strict=True) if at in found}
            survey.add(note, () if at in bad else named_numbers(note.text, values))
    return survey


def _batches(notes: Iterable[Note]) -> Iterator[list[Note]]:
    batch, size = [], 0
    for note in notes:
        batch.append(note)
        if (size := size + len(note.text)) >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _covering(tally: NameTally, variables: Iterable[str]) -> str | None:
    """The variable that takes most of these numbers, if it takes at least half."""
    best = max(variables, key=tally.taken.__getitem__)
    return best if tally.taken[best] * 2 >= max(tally.numbers, 1) else None


def _found(name: str, tally: NameTally, variable: str | None, floor: int) -> FoundName:
    sizes = []
    for unit, in_unit in sorted(tally.units.items(), key=lambda each: -each[1].numbers):
        spelling = in_unit.spelling(floor)
        if len(in_unit.sizes) >= floor:
            # Where no one way of writing it passes the floor, its usual spelling does.
            shown = spelling or unit.replace(" / ", "/") or None
            sizes.append(UsualSize(shown, in_unit.numbers, *(in_unit.usual(floor) or (None, None))))
    kind = READY_MADE if variable else AMOUNT if tally.amounts * 2 > tally.numbers else MEASURED
    found = FoundName(name, kind, tally.numbers, tally.notes, len(tally.patients), tuple(sizes))
    if variable:
        command = f"clinrex apply NOTES -m {variable} -o results.csv"
        return found._replace(variable=variable, taken=tally.taken[variable], command=command)
    return found._replace(command=_define_command(found))


def _define_command(found: FoundName) -> str:
    """It has no range: the usual sizes say nothing of the extremes, which a study may be about."""
    label = _as_label(found.name)
    units = (each.unit for each in found.sizes if each.numbers >= _FEW_WITH_A_UNIT * found.numbers)
    unit = next(filter(None, units), None)
    in_unit = f" --unit {_quoted(unit)}" if unit else ""
    return f"clinrex define {label} --keywords {_quoted(found.name)}{in_unit} -o {label}.json"


def _missed(
    called: str, model: ExtractorModel, survey: Survey, ready_made: Mapping[str, ExtractorModel], floor: int
) -> MissedNames:
    own = survey.of_models.get(model.tag, NameTally())
    same_thing, likeness = _covering(own, ready_made), Likeness(model, own)
    output = called if called.lower().endswith(".json") else f"{_as_label(model.name)}.json"
    names, withheld = [], 0

    def adding(keywords: str) -> str:
        return f"clinrex edit {_quoted(called)} --add-keywords {_quoted(keywords)} -o {_quoted(output)}"

    for name, tally in survey.commonest():
        if hits(name, model.keywords) or tally.taken[model.tag] * 2 >= tally.numbers:
            continue
        variable = _covering(tally, ready_made)
        if variable and variable == same_thing:
            reason: str | None = f"a name of the ready-made {variable}"
        else:
            reason = None if variable and own.numbers else likeness.of(name, tally)
        if reason and len(tally.patients) >= floor:
            found = _found(name, tally, None, floor)._replace(kind=MISSED, variable=called, likeness=reason)
            names.append(found._replace(taken=tally.taken[model.tag], command=adding(name)))
        elif reason and reason != BY_SIZES_ALONE:
            withheld += tally.numbers
    names.sort(key=lambda each: each.likeness == BY_SIZES_ALONE)
    command = adding(",".join(each.name for each in names)) if names else None
    return MissedNames(called, own.numbers, names, withheld, command)


def _as_label(name: str) -> str:
    """It never hides a ready-made variable."""
    label = re.sub(r"\W+", "_", name).strip("_")
    return f"my_{label}" if variable_file(label) else label


def _quoted(argument: str) -> str:
    """For any shell. Names and known units hold nothing that is special between double quotes."""
    return argument if re.fullmatch(r"[\w/.%-]+", argument) else '"' + argument.replace('"', r"\"") + '"'
