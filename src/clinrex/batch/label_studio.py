"""Results as Label Studio tasks, for people to correct."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from clinrex.batch.rows import Reading, ResultLayout, Row
from clinrex.data.annotations.label_studio_tasks import write_tasks
from clinrex.text.records import Note


class Tasks(ResultLayout):
    """A row is a note, each model's result, and its text, which as `evidence` stays out of the journal.

    Notes with no keyword are left out, unless `all_notes`.
    """

    def rows(self, reading: Reading) -> list[Row]:
        notes, results, bad = reading
        positions = range(len(notes)) if self.all_notes else sorted(set().union(*results))
        return [
            (notes[at]._replace(text=""), *(found.get(at) for found in results), at)
            for at in positions
            if at not in bad
        ]

    def quoted(self, places: Iterable[int], notes: Sequence[Note]) -> list[str | None]:
        return [notes[at].text for at in places]

    def write(self, path: str | os.PathLike[str], rows: Iterable[Row]) -> None:
        # Rows have been through a worker or the journal, and come back as plain lists.
        types: list[Any] = [Note, *(model.result_type | None for model in self.models), str]
        restored = (list(map(msgspec.convert, row, types)) for row in rows)
        tasks = ((note._replace(text=text), results) for note, *results, text in restored)
        write_tasks(path, self.models, tasks, carry=self.carried)
