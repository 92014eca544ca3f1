"""eHOST projects: `corpus/doc.txt` with `saved/doc.txt.knowtator.xml`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from defusedxml import DefusedXmlException, ElementTree

from clinrex.data.annotations import blanks
from clinrex.data.annotations.links import Relation, with_marks
from clinrex.data.annotations.offsets import Annotation, Counting, as_offset, placed_marks
from clinrex.data.annotations.standoff import Attribute, as_wanted
from clinrex.data.contents import MOST_LINE, read_bytes, read_text
from clinrex.data.options import Options
from clinrex.data.paths import EHOST_ENDING, File, stem_of
from clinrex.data.remarks import Remarks
from clinrex.errors import InputError
from clinrex.text.records import Example

_COUNTING = Counting(utf16=True, crlf_as_one=True)
_ADJUDICATOR = "ADJUDICATION"
_UNNAMED = ("", "Anonymous", "eHOST", "Extensible_Human_Oracle_Suite_of_Tools")
"""What eHOST calls the author of marks that it made itself, or that someone made before giving a name."""
_UNSETTLED = ("NON_MATCHES", "UNPROCESSED")


class _Saved(NamedTuple):
    """An XML file. `settled` says, of each mark that an adjudicator was shown, whether it is decided."""

    path: Path
    root: Any
    has_marks: bool
    settled: list[bool]


class _Mark(NamedTuple):
    annotation: Annotation
    annotator: str
    attributes: list[Attribute]
    relations: list[Relation]


def text_path(marks: Path) -> Path:
    name = marks.name[: -len(EHOST_ENDING)]
    beside = marks.parent / name
    return beside if beside.is_file() else marks.absolute().parent.parent / "corpus" / name


def read(files: Sequence[File], options: Options, remarks: Remarks) -> Iterator[Example]:
    """eHOST saves a file for every note in the corpus, whether or not anyone opened it."""
    by_note = defaultdict(list)
    for file in files:
        by_note[text_path(file.path).absolute()].append(_saved(file.path))
    folders = defaultdict(list)
    for source, versions in by_note.items():
        if not source.is_file():
            raise InputError(
                f"{versions[0].path}: its text is neither beside it nor in the project's corpus folder. "
                "Put it there."
            )
        text = read_text(source, options.encoding)
        for folder, saved, is_final in _standing(versions, remarks):
            example = Example(text, id=stem_of(source.name), place=str(saved.path))
            record = blanks.Record(
                (source.name, text), saved.has_marks or is_final, str(folder / saved.path.name)
            )
            folders[folder].append((record, example, saved))
    by_class = options.kind == "classifier" or (options.label_column and not options.kind)
    exports = [[record for record, _, _ in notes] for notes in folders.values()]
    kept = None if by_class else blanks.reviewed(exports, options, remarks, also_by_place=True)
    for notes in folders.values():
        marks = [list(_marks(saved)) for _, _, saved in notes]
        names = {mark.annotator for each in marks for mark in each} - {*_UNNAMED, _ADJUDICATOR}
        owner = names.pop() if len(names) == 1 else None
        for (record, example, _), its_marks in zip(notes, marks, strict=True):
            if kept is None or record in kept:
                yield from _by_annotator(replace(example, annotator=owner), its_marks, options, remarks)


def _saved(path: Path) -> _Saved:
    root = _parsed(path)
    settled = [
        each.findtext("AdjudicationStatus", "").strip() not in _UNSETTLED or _annotator(each) == _ADJUDICATOR
        for each in root.iterfind("adjudicating")
    ]
    return _Saved(path, root, root.find("annotation") is not None, settled)


def _standing(versions: Sequence[_Saved], remarks: Remarks) -> list[tuple[Path, _Saved, bool]]:
    """The files of one note that count, each with the folder that it stands in, and whether it is final.

    An adjudicated file holds only the marks that have been settled so far, which at first is none.
    """
    saved = [each for each in versions if each.path.absolute().parent.name.lower() != "adjudication"]
    if len(saved) < len(versions):
        adjudicated = next(each for each in versions if each not in saved)
        settled = [mark for each in versions for mark in each.settled]
        if all(settled) and (adjudicated.has_marks or settled):
            return [((saved or versions)[0].path.parent, adjudicated, True)]
        if settled or any(each.has_marks for each in saved):
            said = "read as the annotators saved it" if saved else "left out"
            remarks.add(str(adjudicated.path), f"{said}, as its adjudication is not finished")
            versions = saved
    return [(each.path.parent, each, False) for each in saved or versions]


def _marks(saved: _Saved) -> Iterator[_Mark]:
    mentions, attributes, relations = (
        {each.get("id"): each for each in saved.root.iterfind(tag)}
        for tag in ("classMention", "stringSlotMention", "complexSlotMention")
    )
    for number, annotation in enumerate(saved.root.iterfind("annotation"), 1):
        where, name = f"{saved.path} annotation {number}", _given(annotation, "mention")
        mention = mentions.get(name)
        if mention is None or not (label := _given(mention, "mentionClass")):
            raise InputError(
                f"{where}: has no classMention to give its label. Save the project again in eHOST."
            )
        pieces = tuple(
            (as_offset(each.get("start"), where), as_offset(each.get("end"), where))
            for each in annotation.iterfind("span")
        )
        slots = [each.get("id") for each in mention.iterfind("hasSlotMention")]
        yield _Mark(
            Annotation(pieces, label, annotation.findtext("spannedText"), where, name),
            _annotator(annotation),
            [
                Attribute(label, _given(slot, "mentionSlot"), _given(slot, "stringSlotMentionValue", "value"))
                for slot in (attributes[each] for each in slots if each in attributes)
            ],
            [
                Relation(name, target.get("value"))
                for slot in (relations[each] for each in slots if each in relations)
                for target in slot.iterfind("complexSlotMentionValue")
            ],
        )


def _by_annotator(
    example: Example, marks: Sequence[_Mark], options: Options, remarks: Remarks
) -> Iterator[Example]:
    """One file holds every annotator's marks. Those that bear no one's name are each annotator's."""
    names = sorted({mark.annotator for mark in marks}.difference(_UNNAMED))
    for name in names or [""]:
        theirs = [mark for mark in marks if mark.annotator == name or mark.annotator in _UNNAMED]
        annotations = [mark.annotation for mark in theirs]
        placed = placed_marks(example.text, annotations, str(example.place), remarks, _COUNTING)
        relations = [each for mark in theirs for each in mark.relations]
        named = replace(example, annotator=name or example.annotator)
        attributes = [each for mark in theirs for each in mark.attributes]
        yield from as_wanted(
            with_marks(named, annotations, placed, relations, remarks), attributes, options, remarks
        )


def _annotator(annotation: Any) -> str:
    return str(annotation.findtext("annotator", "")).strip()


def _parsed(path: Path) -> Any:
    content = read_bytes(path, MOST_LINE)
    try:
        root = ElementTree.fromstring(content, forbid_dtd=True)
    except DefusedXmlException:
        raise InputError(
            f"{path}: has a DOCTYPE, which eHOST does not write and is unsafe. Remove it."
        ) from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        line = f" line {error.position[0]}" if hasattr(error, "position") else ""
        raise InputError(f"{path}{line}: is not well-formed XML. Save the project again in eHOST.") from None
    if root.tag != "annotations":
        raise InputError(f"{path}: is not a file of eHOST annotations. Check the path.")
    return root


def _given(element: Any, child: str, attribute: str = "id") -> str:
    found = element.find(child)
    return "" if found is None else found.get(attribute, "").strip()
