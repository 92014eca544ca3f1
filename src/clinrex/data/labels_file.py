"""The file that `clinrex label` writes: JSON Lines that are only ever added to.

The first line says what is being labelled. Each later one answers an item, skips it, or changes the settings.
An item's last line is the one that stands.
"""

import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from clinrex.errors import InputError
from clinrex.files import replacing
from clinrex.text.records import Example, Span

FORMAT_VERSION = 2
NONE_OF_THESE = "(none of these)"
"""What the reviewer of an audit says of a note that is of none of the model's classes."""

_FORMAT_1 = re.compile(rb'"clinrex_labels"\s*:\s*(1)\b')

log = logging.getLogger("clinrex")


class Task(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is being labelled. `labels` are the classes, or the labels of spans.

    `reading` has the options that the notes were read with; format 1 did not record them. `start` is the
    model that suggests first. In an audit, `audit` is a hash of the run, and `sample` the size of a stratum.
    """

    kind: Literal["extractor", "classifier"]
    labels: tuple[str, ...]
    keywords: tuple[str, ...]
    window: int
    audit: str | None = None
    sample: int | None = None
    reading: dict[str, str] | None = None
    start: str | None = None


class Entry(msgspec.Struct, frozen=True):
    """The answer to an item: its example first, then any copies that share it.

    A skip has no example, only a hash of its `wording`. `blind` says that the item was drawn at random, and
    shown without a suggestion. `agreed` says whether the suggestion was right, if there was one.
    """

    item: str
    examples: tuple[Example, ...] = ()
    blind: bool = False
    agreed: bool | None = None
    wording: str | None = None


class _Span(msgspec.Struct):
    start: int
    end: int
    label: str


class _Example(msgspec.Struct, omit_defaults=True):
    id: str | None
    group: str | None
    text: str
    spans: list[_Span] = []
    label: str | None = None
    links: list[tuple[int, int]] = []
    above: str | None = None


class _Line(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    action: Literal["answer", "skip", "settings", "undo"]
    item: str = ""
    blind: bool = False
    agreed: bool | None = None
    wording: str | None = None
    examples: list[_Example] = []
    task: Task | None = None


class _Parsed(NamedTuple):
    """`whole` bytes are left once a last line that was cut short, at the place `torn`, is cut off."""

    task: Task
    entries: dict[str, Entry]
    whole: int
    torn: str | None

    def warn(self) -> "_Parsed":
        if self.torn:
            log.warning("%s: was cut short while being saved; left out.", self.torn)
        return self


def is_labels_file(path: str | os.PathLike[str]) -> bool:
    """Whether a path is a file that `clinrex label` began."""
    try:
        with Path(path).open("rb") as file:
            return b'"clinrex_labels"' in file.read(32)
    except OSError:
        return False


def begun_with(path: str | os.PathLike[str]) -> Task | None:
    """The task of a labels file as it stands, or None for any other path."""
    return _parse(Path(path), _contents(Path(path))).task if is_labels_file(path) else None


def read_labels(path: str | os.PathLike[str]) -> tuple[Task, list[Example]]:
    """The task, and the examples whose answers stand."""
    task, entries, *_ = _parse(Path(path), _contents(Path(path))).warn()
    examples = [example for entry in entries.values() for example in entry.examples]
    classed = [example for example in examples if example.label != NONE_OF_THESE]
    if left_out := len(examples) - len(classed):
        log.warning(f"{path}: notes left out, being of none of the classes: {left_out:,}.")
    return task, classed


class LabelsFile:
    """A labels file that is open for more answers. `entries` are in the order of their first answers."""

    def __init__(self, path: str | os.PathLike[str], task: Task) -> None:
        self.path = Path(path)
        if not self.path.exists():
            with replacing(self.path) as file:
                file.write(_encoded({"clinrex_labels": FORMAT_VERSION, **msgspec.to_builtins(task)}))
        if not is_labels_file(self.path):
            raise InputError(f"{self.path}: exists, and `clinrex label` did not write it. Choose another -o.")
        contents = _contents(self.path)
        self.task, self.entries, self._whole, _ = _parse(self.path, contents).warn()
        _check_same(self.path, self.task, task)
        self.size = len(contents)
        self._opening = b"" if contents[: self._whole].endswith(b"\n") else b"\n"
        old = _FORMAT_1.search(contents.partition(b"\n")[0])
        self._old_version_at = old.start(1) if old else None

    def settle(self, task: Task) -> None:
        """Go on with these settings. Labels are only added, at the end, so that each keeps its key."""
        task = replace(task, labels=tuple(dict.fromkeys((*self.task.labels, *task.labels))))
        if task != self.task:
            self._append(_Line("settings", task=task))
            self.task = task

    def add(self, entry: Entry) -> None:
        """Record an answer or a skip, in place of any that the item had. It is on disk when this returns."""
        examples = list(map(_stored, entry.examples))
        action: Literal["answer", "skip"] = "answer" if examples else "skip"
        line = _Line(action, entry.item, entry.blind, entry.agreed, entry.wording, examples)
        self._append(line)
        self.entries[entry.item] = _entry(line, self.task, str(self.path))

    def _append(self, line: _Line) -> None:
        encoded = self._opening + _encoded(msgspec.to_builtins(line))
        try:
            with self.path.open("r+b", buffering=0) as file:
                if file.seek(0, os.SEEK_END) != self.size:
                    raise InputError(
                        f"{self.path}: another program has changed it, so this was not saved. "
                        "Stop any other `clinrex label` on it, and start this one again."
                    )
                try:
                    # Lines of format 1 are lines of format 2, so one byte migrates a file, and cannot tear.
                    if self._old_version_at is not None:
                        file.seek(self._old_version_at)
                        file.write(b"2")
                    file.truncate(file.seek(self._whole))
                    while file.tell() < self._whole + len(encoded):
                        file.write(encoded[file.tell() - self._whole :])
                    os.fsync(file.fileno())
                finally:
                    self.size = file.seek(0, os.SEEK_END)
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be written ({error.strerror}), so this was not saved. "
                "Check that the disk has room and no other program has the file open, then try again."
            ) from None
        self._whole, self._opening, self._old_version_at = self.size, b"", None


def _check_same(path: Path, begun: Task, task: Task) -> None:
    """A file goes on with the items that it was begun with."""
    if begun.audit != task.audit:
        was = f"the audit of {'another' if task.audit else 'a'} run" if begun.audit else "not an audit"
        raise InputError(f"{path}: is {was}. Choose another -o.")
    if (begun.kind, begun.keywords, begun.window) != (task.kind, task.keywords, task.window):
        raise InputError(
            f"{path}: was begun for {begun.kind}s of {', '.join(begun.labels)}, with a window of "
            f"{begun.window} and the keywords {', '.join(begun.keywords) or '(none)'}. "
            "Leave those options out to continue it, or choose another -o."
        )


def _encoded(record: object) -> bytes:
    # Half a surrogate pair has no UTF-8 form, and its backslash escape is also JSON's.
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def _parse(path: Path, contents: bytes) -> _Parsed:
    first, *lines = contents.split(b"\n")
    task = _task(path, first)
    entries: dict[str, Entry] = {}
    for number, line in enumerate(lines, 2):
        place = f"{path} line {number}"
        if not line.strip():
            continue
        try:
            stored = msgspec.convert(json.loads(line.decode()), _Line)
            if not (stored.task if stored.action == "settings" else stored.item):
                raise ValueError
        except (ValueError, RecursionError, msgspec.ValidationError):
            if number <= len(lines):
                raise InputError(f"{place}: is damaged. Restore a copy, or delete that line.") from None
            return _Parsed(task, entries, len(contents) - len(line), place)
        if stored.task:
            task = stored.task
        elif stored.action == "undo":
            entries.pop(stored.item, None)
        else:
            # In format 1, a label that was added on the way shows only in the answers.
            used = {span.label for each in stored.examples for span in each.spans}
            used |= {each.label for each in stored.examples if each.label}
            if added := sorted(used - {*task.labels, NONE_OF_THESE}):
                task = replace(task, labels=(*task.labels, *added))
            entries[stored.item] = _entry(stored, task, place)
    return _Parsed(task, entries, len(contents), None)


def _task(path: Path, line: bytes) -> Task:
    try:
        record = json.loads(line.decode("utf-8-sig"))
        if (version := record["clinrex_labels"]) <= FORMAT_VERSION:
            return msgspec.convert(record, Task)
    except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
        raise InputError(f"{path} line 1: is damaged. Restore it from a copy.") from None
    raise InputError(
        f"{path}: saved by a newer clinrex (labels format {version}; this one reads {FORMAT_VERSION}). "
        "Upgrade clinrex."
    )


def _stored(example: Example) -> _Example:
    position = example.spans.index
    return _Example(
        example.id,
        example.group,
        example.text,
        [_Span(*span) for span in example.spans],
        example.label,
        [(position(value), position(owner)) for value, owner in example.links],
        example.above,
    )


def _entry(line: _Line, task: Task, place: str) -> Entry:
    return Entry(line.item, tuple(_examples(line, task, place)), line.blind, line.agreed, line.wording)


def _examples(line: _Line, task: Task, place: str) -> Iterator[Example]:
    """`task` is as it stood at that line, so its labels are those that the person was asked about."""
    for each in line.examples:
        spans = tuple(Span(span.start, span.end, span.label) for span in each.spans)
        if not all(0 <= span.start < span.end <= len(each.text) for span in spans):
            raise InputError(f"{place}: a span lies outside its text. Restore a copy, or delete that line.")
        if not all(0 <= at < len(spans) for link in each.links for at in link):
            raise InputError(f"{place}: a link names no span. Restore a copy, or delete that line.")
        if (each.label is None) != (task.kind == "extractor"):
            raise InputError(f"{place}: is not an answer for {task.kind}s. Delete that line.")
        yield Example(
            each.text,
            spans,
            each.label,
            id=each.id,
            group=each.group,
            place=place,
            links=tuple((spans[value], spans[owner]) for value, owner in each.links),
            above=each.above,
            asked=task.labels if task.kind == "extractor" else None,
        )
