"""One pass of some models over the blocks of an input, which takes up where an earlier one stopped."""

import hashlib
import logging
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from operator import add

import msgspec

from clinrex.batch.journal import Journal
from clinrex.batch.note_input import NoteInput
from clinrex.batch.rows import ResultLayout, Row, Tally
from clinrex.batch.workers import in_order
from clinrex.data.notes import Block
from clinrex.data.options import MisreadError
from clinrex.data.repeats import Seen
from clinrex.errors import InputError
from clinrex.files import as_written
from clinrex.garbage import collected_seldom
from clinrex.progress import progress
from clinrex.text.records import Note
from clinrex.version import __version__

log = logging.getLogger("clinrex")

_MOST_LISTED = 10
_STATE_THE_UNIT = 'If your site has one, say so: -m "MODEL assuming UNIT"'


@dataclass
class Counts:
    """How many notes were read, how many records failed, and what each model found, by its tag."""

    notes: int = 0
    failed: int = 0
    models: dict[str, Tally] = field(default_factory=dict)
    classifiers: frozenset[str] = field(default=frozenset(), repr=False)
    out_of_range: dict[str, list[str]] = field(default_factory=dict, repr=False)
    """The places of each model's first values outside its range."""

    def __str__(self) -> str:
        lines = [f"{_many(self.notes, 'note')} read, {self.failed:,} failed"]
        for tag, tally in self.models.items():
            no_keyword, no_value, found, values = tally[:4]
            if tag in self.classifiers:
                read = f"{_many(found, 'note')} classified, {no_value:,} left undecided"
            else:
                read = f"{_many(values, 'value')} found in {_many(found, 'note')}"
                read += f", {no_value:,} with a keyword but no value"
            lines.append(f"{tag}: {read}, {no_keyword:,} with no keyword")
            listed = self.out_of_range.get(tag, [])
            places = ", ".join(listed) + ", and more that `caveat` marks" * (tally.out_of_range > len(listed))
            remarks = (
                (tally.unsure, "left with no number: `caveat` says why"),
                (tally.out_of_range, f"outside the plausible range, so with no standard value: {places}"),
                (tally.unit_untold, f"with no standard value, as the unit cannot be told. {_STATE_THE_UNIT}"),
                (tally.unit_unconverted, "with no standard value, as the unit cannot be converted"),
            )
            lines += [f"  {_many(count, 'value')} {remark}" for count, remark in remarks if count]
        return "\n".join(lines)


def _many(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


class _Part(msgspec.Struct, gc=False):
    """What came of one block. A worker encodes it, and the journal keeps those bytes as they are."""

    size: int
    fingerprint: str
    grouped: bool
    ids: list[str] = msgspec.field(default_factory=list)
    """Of the notes that were read."""
    failures: list[str] = msgspec.field(default_factory=list)
    tallies: list[list[Tally]] = msgspec.field(default_factory=list)
    out_of_range: list[tuple[str, str]] = msgspec.field(default_factory=list)
    packed: list[bytes] = msgspec.field(default_factory=list)
    sentences: list[str | None] = msgspec.field(default_factory=list)
    """For each row, where the layout has evidence."""

    def rows(self) -> Iterator[Row]:
        rows = chain.from_iterable(map(_ROWS.decode, self.packed))
        if not self.sentences:
            return rows
        return ((*row[:-1], sentence) for row, sentence in zip(rows, self.sentences, strict=True))

    def find_sentences(self, layout: ResultLayout, notes: Sequence[Note]) -> None:
        for first, packed in zip(range(0, len(notes), _MOST_NOTES), self.packed, strict=True):
            places = (row[-1] for row in _ROWS.decode(packed))
            self.sentences += layout.quoted(places, notes[first : first + _MOST_NOTES])


_PARTS = msgspec.msgpack.Decoder(_Part)
_ROWS = msgspec.msgpack.Decoder(list[Row])
_MOST_NOTES = 5_000
"""Read at once. A block of very short notes has so many that their rows, unpacked, would fill the memory."""
_MOST_REPORTED = 1_000
_REPEATED = (
    "ids are repeated, first by note %s of the input. Each is read as a note of its own. If they are the "
    "rows of one note, give --line-column. If they are different notes, check --id-column."
)


class Run:
    def __init__(
        self, source: NoteInput, layout: ResultLayout, workers: int | None = 1, restart: bool = False
    ) -> None:
        self._source, self._layout, self._workers, self._restart = source, layout, workers, restart
        self._kept_in: str | None = None
        self.journals_text = False
        """Whether the journal gets the sentences. If not, a resumed run finds them in the notes again."""
        self._ids: Seen | None = Seen()
        self.counts = Counts(
            models={model.tag: Tally() for model in layout.models},
            classifiers=frozenset(model.tag for model in layout.models if model.kind == "classifier"),
        )
        settings = {name: value for name, value in vars(layout).items() if name != "models"}
        self._identity = {
            "the version of clinrex": __version__,
            "a model": " ".join(self.counts.models),
            "the input": source.identity,
            "an option": repr((type(layout).__name__, settings, sorted(source.options.items()))),
        }

    def rows(self, journal: Journal | None) -> Generator[Row, None, None]:
        """Every row: first those that the journal has, then the rest, which it is given as they are made."""
        size = self._source.size
        bar = progress(None, "applying", total=size, unit="B" if size else " notes", unit_scale=True)
        with bar, closing(self._parts(journal)) as parts:
            try:
                for part in parts:
                    self._count(part)
                    bar.update(part.size if size else len(part.ids))
                    yield from part.rows()
                if self.counts.failed and not self.counts.notes:
                    raise MisreadError("not one note could be read. Mend the causes above.")
            except MisreadError:
                if journal:
                    journal.clear()
                self._kept_in = None
                raise

    @staticmethod
    def kept_rows(journal: Journal) -> Iterator[Row]:
        for number in progress(range(1, len(journal)), "writing", unit=" blocks"):
            yield from _PARTS.decode(journal.get(number)).rows()

    @contextmanager
    def advising(self) -> Iterator[None]:
        """If the block fails, say whether its work is kept."""
        try:
            yield
        except BaseException as error:
            if self._kept_in and not isinstance(error, _ChangedError):
                error.add_note(f"The work so far is kept in {self._kept_in}. The same command resumes it.")
            raise

    def _parts(self, journal: Journal | None) -> Generator[_Part, None, None]:
        blocks, by_contents = iter(self._source.blocks), not self._source.files
        if journal and self._restart:
            journal.clear()
        if journal:
            yield from self._resumed(journal, blocks, by_contents)
        with closing(in_order(partial(_work, self._layout, by_contents), blocks, self._workers)) as records:
            for record in records:
                part = _PARTS.decode(record)
                if part.sentences and not self.journals_text:
                    record = msgspec.msgpack.encode(msgspec.structs.replace(part, sentences=[]))
                if journal is not None:
                    if not journal:
                        journal.put(0, msgspec.msgpack.encode(self._identity))
                    journal.put(len(journal), record)
                    self._kept_in = journal.name
                yield part

    def _resumed(self, journal: Journal, blocks: Iterator[Block], by_contents: bool) -> Iterator[_Part]:
        """The parts in the journal, whose first record says what run they are of. Their blocks are passed."""
        earlier = msgspec.msgpack.decode(journal.get(0))
        for what, now in self._identity.items():
            if earlier.get(what) != now:
                raise _ChangedError(journal, what)
        log.info("Resuming the unfinished run in %s.", journal.name)
        self._kept_in = journal.name
        for number in range(1, len(journal)):
            part, block = _PARTS.decode(journal.get(number)), next(blocks, None)
            if block is None or (by_contents and part.fingerprint != _fingerprint(block.parse().notes)):
                raise _ChangedError(journal, "the input, or its order (a query needs an ORDER BY),")
            if self._layout.evidence and not part.sentences:
                part.find_sentences(self._layout, block.parse().notes)
            yield part

    def _count(self, part: _Part) -> None:
        room = _MOST_REPORTED - self.counts.failed
        for failure in part.failures[: max(room, 0)]:
            log.warning("skipped %s", failure)
        if 0 <= room < len(part.failures):
            log.warning("further bad records are counted, not listed. --all-notes gives each a row.")
        if part.grouped and not self._source.grouped:
            raise MisreadError(
                f"the notes after the first {self.counts.notes:,} have a `group`, and the results have no "
                'column for it. Give the first record one, if only "group": null, or add --group-column none.'
            )
        if self._ids and (repeats := self._ids.add(part.ids)):
            self._ids = None
            log.warning(_REPEATED, f"{self.counts.notes + repeats[0] + 1:,}")
        self.counts.notes += len(part.ids)
        self.counts.failed += len(part.failures)
        for tag, place in part.out_of_range:
            if len(listed := self.counts.out_of_range.setdefault(tag, [])) < _MOST_LISTED:
                listed.append(place)
        for tallies in part.tallies:
            for (tag, total), tally in zip(self.counts.models.items(), tallies, strict=True):
                self.counts.models[tag] = Tally(*map(add, total, tally))


@collected_seldom()
def _work(layout: ResultLayout, by_contents: bool, block: Block) -> bytes:
    notes, causes = block.parse()
    bad = {at: as_written(f"{place}: {cause}") for at, (place, cause) in causes.items()}
    part = _Part(block.size, _fingerprint(notes) if by_contents else "", any(note.group for note in notes))
    for first in range(0, len(notes), _MOST_NOTES):
        some = notes[first : first + _MOST_NOTES]
        reading = layout.read(some, {at - first: bad[at] for at in bad if 0 <= at - first < len(some)})
        part.ids += [str(note.id) for at, note in enumerate(some) if at not in reading.bad]
        part.failures += [failure for _, failure in sorted(reading.bad.items())]
        part.tallies.append(layout.tallies(reading))
        part.out_of_range += layout.out_of_range(reading)
        part.packed.append(msgspec.msgpack.encode(layout.rows(reading)))
    if layout.evidence:
        part.find_sentences(layout, notes)
    return msgspec.msgpack.encode(part)


def _fingerprint(notes: Iterable[object]) -> str:
    """A query has no size or date to know it by, so each of its blocks is known by its contents."""
    return hashlib.sha256(msgspec.msgpack.encode(notes)).hexdigest()


class _ChangedError(InputError):
    def __init__(self, journal: Journal, what: str) -> None:
        super().__init__(
            f"{journal.name}: it holds an unfinished run, and {what} has changed since. "
            "Add --restart to discard that run and start again."
        )
