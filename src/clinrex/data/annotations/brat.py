"""brat's standoff files: `name.txt` with `name.ann`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from clinrex.data.annotations import blanks
from clinrex.data.annotations.links import Relation, with_marks
from clinrex.data.annotations.offsets import Annotation, placed_marks
from clinrex.data.annotations.standoff import Attribute, as_wanted
from clinrex.data.contents import BOM, read_text
from clinrex.data.options import Options
from clinrex.data.paths import File, stem_of
from clinrex.data.remarks import Remarks
from clinrex.errors import InputError
from clinrex.text.records import Example

_SPAN = re.compile(
    r"(T[^\t]*)\t([^\t]+?) ([0-9]{1,12} [0-9]{1,12}(?:;[0-9]{1,12} [0-9]{1,12})*) *\t(.*)", re.DOTALL
)
_ATTRIBUTE = re.compile(r"[AM][^\t]*\t([^\t]+?) (T\d+)(?: (.+))?")
_RELATION = re.compile(r"R[^\t]*\t[^\t]+ [^\s:]+:(\S+) [^\s:]+:(\S+)\s*(?:\t.*)?", re.DOTALL)
_EVENT = re.compile(r"(E[^\t]*)\t[^\t:]+:(\S+)([^\t]*)(?:\t.*)?", re.DOTALL)
_ARGUMENT = re.compile(r":(\S+)")
_OTHER_LINES = ("A", "M", "E", "N", "#", "*")


def text_path(marks: Path) -> Path:
    return marks.with_suffix(".TXT" if marks.suffix.isupper() else ".txt")


def read(files: Sequence[File], options: Options, remarks: Remarks) -> Iterator[Example]:
    notes = [_note(file, options, remarks) for file in files]
    # People delete the empty files that brat needs, so only a long stretch of them is taken as unread.
    causes = blanks.unread([*(bool(example.spans) for example, _ in notes), True])
    for (example, attributes), cause in zip(notes, causes, strict=False):
        place = str(example.place)
        if cause and not options.all_reviewed:
            remarks.add(place, cause)
            continue
        if not example.spans:
            remarks.add(place, "read as having no value; delete the .ann file of a note that nobody reviewed")
        yield from as_wanted(example, attributes, options, remarks)


def _note(file: File, options: Options, remarks: Remarks) -> tuple[Example, list[Attribute]]:
    if not text_path(file.path).is_file():
        raise InputError(
            f"{file.path}: its text, {text_path(file.path).name}, is not beside it. Put it there."
        )
    text = read_text(text_path(file.path), options.encoding)
    marks: list[Annotation] = []
    labels: dict[str, str] = {}
    said = []
    arrows: list[tuple[str, str]] = []
    triggers: dict[str, str] = {}
    # A quote may hold any other character that Python takes for a line end.
    for number, line in enumerate(read_text(file.path, options.encoding).removeprefix(BOM).split("\n"), 1):
        place = f"{file.path} line {number}"
        if span := _SPAN.fullmatch(line):
            pieces = tuple((int(start), int(end)) for start, end in map(str.split, span[3].split(";")))
            marks.append(Annotation(pieces, span[2], span[4], place, span[1]))
            labels[span[1]] = span[2]
        elif attribute := _ATTRIBUTE.fullmatch(line.rstrip()):
            said.append(attribute)
        elif relation := _RELATION.fullmatch(line):
            arrows.append((relation[1], relation[2]))
        elif event := _EVENT.fullmatch(line):
            triggers[event[1]] = event[2]
            arrows += [(argument, event[2]) for argument in _ARGUMENT.findall(event[3])]
        elif line.startswith("R"):
            raise InputError(
                f"{place}: is not a relation as brat writes it: R1, a tab, and then Name Arg1:T1 Arg2:T2. "
                "Correct it, or remove it."
            )
        elif line.strip() and not line.startswith(_OTHER_LINES):
            raise InputError(
                f"{place}: is not a line that brat writes. A span is T1, a tab, its label, start and end, "
                "a tab, and its text."
            )
    place = str(file.path)
    # An event stands for the span that triggers it.
    relations = [Relation(*(triggers.get(end, end) for end in arrow)) for arrow in arrows]
    example = Example(text, id=stem_of(file.name), place=place)
    example = with_marks(example, marks, placed_marks(text, marks, place, remarks), relations, remarks)
    attributes = [Attribute(labels.get(each[2], ""), each[1], each[3] or "true") for each in said]
    return example, attributes
