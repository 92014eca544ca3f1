"""Makes a study table and writes it, with its values, its checks, its dictionary and its page."""

import logging
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from clinrex.data.paths import PathLike
from clinrex.data.tables import workbook_output
from clinrex.data.tables.workbook_output import OutSheet
from clinrex.data.tables.write import format_to_write, output, write_rows
from clinrex.errors import InputError
from clinrex.files import check_apart, check_writable, unnamed_beside, unwritable
from clinrex.progress import progress
from clinrex.summary.batches import Batch
from clinrex.summary.dictionary import DICTIONARY_COLUMNS, CardOf, dictionary_rows
from clinrex.summary.distributions import html_summary
from clinrex.summary.plan import TablePlan
from clinrex.summary.results import ResultsReader
from clinrex.summary.values import ValueLog
from clinrex.summary.wide import WideTable, wide_table

log = logging.getLogger("clinrex")


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where the table and each of its companions go. A workbook has the first three companions as sheets."""

    output: PathLike | None = None
    values: PathLike | None = None
    check: PathLike | None = None
    dictionary: PathLike | None = None
    html: PathLike | None = None
    no_text: bool = False

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "Outputs":
        return cls(**{each.name: options.pop(each.name) for each in fields(cls) if each.name in options})

    @property
    def paths(self) -> list[PathLike]:
        return [path for path in (self.output, self.values, self.check, self.dictionary, self.html) if path]

    @property
    def files(self) -> list[Path]:
        return [Path(path) for path in self.paths if str(path) != "-"]

    @property
    def is_workbook(self) -> bool:
        return self.output is not None and format_to_write(self.output) == "xlsx"

    @property
    def with_sentences(self) -> bool:
        return not self.no_text and bool(self.is_workbook or self.values or self.check)

    def check_before(self, inputs: Iterable[PathLike]) -> None:
        """Find out before the work that something could not be written, or would replace something else."""
        for path in filter(None, (self.output, self.values, self.check, self.dictionary)):
            format_to_write(path)
        if self.html and Path(self.html).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{self.html}: --html writes a page. End its name with .html.")
        if len({os.path.normcase(Path(path).resolve()) for path in self.paths}) < len(self.paths):
            raise InputError("two outputs have the same name. Give each its own.")
        read = list(inputs)
        for path in self.files:
            check_apart(path, read)
            check_writable(path)

    def make(
        self,
        batches: Iterable[Batch],
        reader: ResultsReader,
        plan: TablePlan,
        card_of: CardOf,
        about: Callable[[], dict[str, str]],
    ) -> WideTable:
        """`about` gives the dictionary what is to be said of the run, once it is over."""
        with ExitStack() as stack:
            values = None
            if self.is_workbook or self.values or self.check or self.dictionary:
                first = Path([*self.files, *self.paths][0])
                try:
                    spool = stack.enter_context(unnamed_beside(first))
                except OSError as error:
                    raise unwritable(first, error) from None
                values = ValueLog(spool, reader.codes, not self.no_text)
            table = wide_table(batches, reader, plan, not self.no_text, values.keep if values else None)
            if values:
                self._write_with_values(table, values, card_of, about())
            if self.output and not self.is_workbook:
                write_rows(self.output, table.columns, _shown(table.rows(), len(table)))
            if self.html:
                with output(self.html) as out:
                    out.write(html_summary(table).encode(errors="replace"))
            return table

    def _write_with_values(
        self, table: WideTable, values: ValueLog, card_of: CardOf, about: dict[str, str]
    ) -> None:
        notice, counts = self._notice(table, values), values.counts(table)
        entries = list(dictionary_rows(table, {"note text": notice} | about, counts, card_of))
        for path, to_check in ((self.values, False), (self.check, True)):
            if path:
                write_rows(path, values.columns(table, to_check), _shown(values.rows(table, to_check)))
        if self.dictionary:
            write_rows(self.dictionary, DICTIONARY_COLUMNS, entries)
        if self.output and self.is_workbook:
            holds_text = not self.no_text or any(each.form == "words" for each in table.labels)
            sheets = [
                OutSheet(table.subjects, list(table.columns), _shown(table.rows(), len(table)), True),
                OutSheet("values", list(values.columns(table)), _shown(values.rows(table)), True),
                OutSheet("to check", list(values.columns(table, True)), values.rows(table, True), True),
                OutSheet("dictionary", list(DICTIONARY_COLUMNS), entries, True, wraps=False),
                *[OutSheet("holds note text", ["notice"], [[notice]])] * holds_text,
            ]
            with output(self.output) as out:
                workbook_output.write(out, sheets, Path(self.output))
        if values.has_sentences:
            holders = [self.output] * self.is_workbook + [self.values, self.check]
            listed = ", ".join(map(str, filter(None, holders)))
            log.info(
                f"There is note text in {listed}: guard it as you do the notes. --no-text leaves it out."
            )
        log.info(f"Values to check: {sum(each['to check'] for each in counts.values()):,}.")

    def _notice(self, table: WideTable, values: ValueLog) -> str:
        if self.no_text:
            names = ", ".join(each.name for each in table.labels if each.form == "words")
            but = f", except the words that are the values of {names}" * bool(names)
            return f"The note text is left out{but}. Ids, dates and values are still patient data."
        where = "each value's sentence, in `values` and `to check`, and " * values.has_sentences
        return (
            f"This study holds note text: {where}each value as written, in the columns whose names end in "
            "`text`. Guard it as you do the notes. --no-text leaves it out."
        )


def _shown(rows: Iterable[Any], total: int | None = None) -> Iterable[Any]:
    return progress(rows, "writing", total=total, unit=" rows")
