"""Going on with a labels file: reading the notes as before, and knowing their windows again."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from clinrex.curation.items import Item, in_words, wording_of
from clinrex.data.labels_file import Entry, LabelsFile
from clinrex.data.notes import note_files
from clinrex.data.options import NO_COLUMN, Options
from clinrex.data.paths import File
from clinrex.data.read import read_notes
from clinrex.data.tables.opening import open_table
from clinrex.errors import InputError
from clinrex.text.records import Note


def notes_as_before(
    paths: Sequence[str], options: Mapping[str, Any], remembered: Mapping[str, str]
) -> Iterator[Note]:
    """The notes, read with the `remembered` options too. One that names a column applies only to files that
    have it, as a file that is added later may be laid out otherwise.
    """

    def applying(file: File) -> tuple[tuple[str, str], ...]:
        if file.format == "text":
            return ()
        table = open_table(file.path, file.format, Options(**{**options, **remembered}))
        return tuple(
            (option, given)
            for option, given in remembered.items()
            if not option.endswith("_column") or given == NO_COLUMN or table.find(given)
        )

    alike = defaultdict(list)
    for file in note_files(paths, options["format"]) if remembered else ():
        alike[applying(file)].append(str(file.path))
    if len(alike) < 2:
        alike = defaultdict(list, {next(iter(alike), ()): list(paths)})
    for columns, files in alike.items():
        yield from read_notes(files, **{**options, **dict(columns)})


def recognised(items: list[Item], file: LabelsFile) -> list[Item]:
    """The items, each with the key of the entry that answered or skipped its wording. If no entry needs
    that, it is the same list.

    Notes without an id are known by their position, which a second file changes. Such a note is its own
    group, and keeps the name that it was saved under, so as not to count as two patients.
    """
    keys = {item.key for item in items}
    lost: dict[str | None, list[Entry]] = defaultdict(list)
    for key, entry in file.entries.items():
        if key not in keys:
            wording = wording_of(in_words(entry.examples[0]).text) if entry.examples else entry.wording
            lost[wording].append(entry)
    if not lost:
        return items
    found = {
        item: entries.pop()
        for item in items
        if item.key not in file.entries and (entries := lost.get(wording_of(item.text)))
    }
    groups = {item.note: each.examples[0].group for item, each in found.items() if each.examples}

    def renamed(item: Item) -> Item:
        group = groups.get(item.note) if item.group == item.note else None
        return item._replace(key=found[item].item if item in found else item.key, group=group or item.group)

    return list(map(renamed, items)) if found else items


def check_patients(items: list[Item], file: LabelsFile) -> None:
    """Refuse to go on without patients, if a file that does not record its columns was labelled with them."""
    if file.task.reading is not None or any(item.group != item.note for item in items):
        return
    examples = (example for entry in file.entries.values() for example in entry.examples)
    if any(each.group not in (None, each.id, str(each.id).rsplit(":", 1)[0]) for each in examples):
        raise InputError(
            f"{file.path}: its answers have patients, and these notes were read without any. "
            "Name their column with --group-column; it will be remembered."
        )
