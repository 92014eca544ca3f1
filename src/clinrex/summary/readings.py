"""Ties each row of results to the row that it belongs to: a diastolic to its systolic, a dose to its drug."""

from collections.abc import Iterable, Iterator

import numpy as np

from clinrex.arrays import Array
from clinrex.data.repeats import Seen
from clinrex.errors import InputError
from clinrex.summary.coded import mixed, positions_in, taken
from clinrex.summary.observations import NO_START, Codes, Observations

_DOUBLINGS = 4
"""A row may belong to a row that belongs to another, 16 deep."""


def linked(batches: Iterable[Observations], codes: Codes) -> Iterator[Observations]:
    """The rows, with `reading` and `owner` filled in. One whose owner was filtered out stands alone."""
    seen, parted, orphaned = Seen(), [], []
    for rows in _of_whole_notes(batches):
        notes = np.sort(rows.note)
        notes = notes[np.append(True, notes[1:] != notes[:-1])]  # Several times as fast as `np.unique`.
        parted.append(notes[seen.add_hashes(notes)])
        orphaned.append(rows.note[_link(rows, codes)])
        yield rows
    if parted and np.isin(np.concatenate(orphaned), np.concatenate(parted)).any():
        raise InputError(
            "the rows of a note lie far apart, so a value cannot be tied to the one that it belongs to. "
            "Sort the results by id (in SQL, ORDER BY id)."
        )


def _of_whole_notes(batches: Iterable[Observations]) -> Iterator[Observations]:
    """The last note of a batch waits for the next batch, where it may go on."""
    waiting = None
    for batch in batches:
        rows = Observations.joined([waiting, batch]) if waiting else batch
        is_last = rows.note == rows.note[-1:]
        cut = np.count_nonzero(~is_last)
        if not is_last[cut:].all():  # The table is sorted by something else.
            rows = rows[np.argsort(is_last, kind="stable")]
        waiting = rows[cut:]
        if cut:
            yield rows[:cut]
    if waiting:
        yield waiting


def _link(rows: Observations, codes: Codes) -> Array:
    """Returns the positions of the rows whose owner is not among these."""
    parts = np.flatnonzero((rows.belongs_to != NO_START) & (rows.belongs_to != rows.start))
    if not len(parts):
        return parts
    places, wanted = mixed(rows.note, rows.start), mixed(rows.note[parts], rows.belongs_to[parts])
    # A row of the same model goes first, as two models may take one span.
    owners = positions_in(mixed(places, rows.model), mixed(wanted, rows.model[parts]))
    if (elsewhere := owners < 0).any():
        owners[elsewhere] = positions_in(places, wanted[elsewhere])
    rows.owner[parts] = taken(rows.statement, owners)
    orphans, parts, owners = parts[owners < 0], parts[owners >= 0], owners[owners >= 0]
    heads, topics = np.arange(len(rows)), len(codes.topics)
    heads[parts] = owners
    for _ in range(_DOUBLINGS):
        heads = heads[heads]
    rows.reading = rows.row[heads]
    pairs = np.unique(rows.topic[owners] * topics + rows.topic[parts]).tolist()
    codes.links.update(divmod(pair, topics) for pair in pairs)
    return orphans
