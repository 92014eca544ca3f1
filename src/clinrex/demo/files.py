"""Writes the synthetic examples to a folder, in the forms that the commands read."""

from pathlib import Path

from clinrex import demo
from clinrex.data.tables.write import write_rows
from clinrex.errors import InputError
from clinrex.files import replacing, unwritable
from clinrex.text.records import Example

TASKS = {
    "mets": demo.mets,
    "smoking": demo.smoking,
    "obesity": demo.obesity,
    "obesity_type": demo.obesity_type,
}

_HELD_OUT = 200
_README = """\
Written by `clinrex demo`. Every note here is synthetic: made from templates, about no one.
Scores on these notes show that the program runs. They are no evidence of accuracy on real notes.

visits.csv        unlabelled notes of clinic visits
study.xlsx        a row for each patient, from those notes and ready-made variables
study.html        the distribution of each variable
TASK.jsonl        labelled notes, for mets, smoking, obesity and obesity_type
TASK_test.jsonl   more of them, about other patients, kept out of training
TASK.json         the trained model
mets_review.csv   the METs notes as a spreadsheet, with the value typed in a column
notes.jsonl       more unlabelled notes
results.csv       what the four models found in them (a type of obesity means something only where the
                  obesity model says "con obesidad")
"""
_NAMES = [
    *(f"{task}{ending}" for task in TASKS for ending in (".jsonl", "_test.jsonl", ".json")),
    *("README.txt", "mets_review.csv", "notes.jsonl", "results.csv"),
    *("visits.csv", "study.xlsx", "study.html"),
]


def write_examples(folder: Path) -> None:
    _claim(folder)
    for task, make in TASKS.items():
        _write_labelled(folder / f"{task}.jsonl", make())
        _write_labelled(folder / f"{task}_test.jsonl", make(_HELD_OUT, seed=1))
    # One cell holds one value, so the notes with two are left out.
    typed = [
        (each.id, each.group, each.text, "".join(each.text[span.start : span.end] for span in each.spans))
        for each in demo.mets()
        if len(each.spans) <= 1
    ]
    while not typed[-1][-1]:  # Blank rows at the end would be read as not yet reviewed.
        typed.pop()
    write_rows(folder / "mets_review.csv", dict.fromkeys(("id", "group", "text", "mets"), str), typed)
    notes = [(note.id, note.group, *note.carried, note.text) for note in demo.notes()]
    write_rows(folder / "notes.jsonl", dict.fromkeys(("id", "group", "date", "text"), str), notes)
    visits = [(note.id, note.group, *note.carried, note.text) for note in demo.visits()]
    write_rows(folder / "visits.csv", dict.fromkeys(("id", "patient_id", "date", "text"), str), visits)


def _claim(folder: Path) -> None:
    """Make the folder. An earlier demo's files may be replaced, but not a user's with the same names."""
    readme = folder / "README.txt"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        ours = readme.is_file() and readme.read_bytes().startswith(b"Written by `clinrex demo`")
    except OSError as error:
        raise unwritable(folder, error) from None
    if not ours and (taken := [name for name in _NAMES if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]}: the demo would write over it. Give -o a new folder.")
    with replacing(readme) as file:
        file.write(_README.encode())


def _write_labelled(path: Path, examples: list[Example]) -> None:
    answer, kind = ("spans", list) if examples[0].label is None else ("label", str)
    rows = [
        (each.id, each.group, each.text, each.label or [span._asdict() for span in each.spans])
        for each in examples
    ]
    write_rows(path, {"id": str, "group": str, "text": str, answer: kind}, rows)
