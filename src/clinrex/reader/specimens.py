"""Tells the results of another specimen, such as urine, from those of blood.

The lists that are named here are explained in words/english.toml.
"""

from bisect import bisect_right
from functools import lru_cache

from clinrex.reader.layout import Layout
from clinrex.reader.roles import Mention
from clinrex.reader.vocabulary import Words
from clinrex.text.phrases import Regexes
from clinrex.text.tokens import LETTER, fold

ANOTHER_SPECIMEN = "of another specimen"

_LONGEST_REPORT = 300
"""How many characters after its specimen a result may stand."""
_LONGEST_NAME = 40

Place = tuple[int, int]


@lru_cache(maxsize=8)
def _signs_of_specimens(words: Words) -> Regexes:
    def listed(name: str) -> str:
        return words.regex(f"specimens.{name}")

    other = rf"(?<!{LETTER})(?!{listed('pseudo')}){listed('others')}"
    verdict = rf" ?(?:\w+ )?{listed('verdicts')}(?:[,;]| and | y )"
    word_or_date = r" [^\s:,;.\d]+|,? \(?\d+[/-]\d+(?:[/-]\d+)?\)?,?"
    first_result = r" \w+-[<>]?(?:\d|neg\b)"  # As in "URINE Blood-NEG".
    sources = {
        "other": other,
        "perhaps": f"[^a-z]{listed('others')}",  # With a class in front, `re` skips from word to word.
        "reports": rf"(?:{word_or_date}){{0,5}}?(?: ?:| {listed('reporting')})(?!{verdict})|{first_result}",
        "ends": rf"(?<!{LETTER})(?:{listed('blood')}|{listed('ends')})",
        "blood": rf"(?<!{LETTER}){listed('blood')}",
        "typical": rf"(?<!{LETTER}){listed('typical')}",
        "atypical": rf"(?<!{LETTER})(?:{listed('atypical')}|{listed('blood')})",
        "found in": rf"(?: {LETTER}+){{0,3}} (?:in|on|en) (?:the |el |la )?(?P<specimen>{other})",
    }
    return Regexes(sources)


def names_a_specimen(phrase: str, words: Words) -> bool:
    """Whether a keyword asks for another specimen's results, as `urine sodium` and `proteinuria` do."""
    endings = tuple(words.folded("specimens.endings"))
    return bool(_signs_of_specimens(words)["other"].search(fold(phrase))) or fold(phrase).endswith(endings)


class Specimens:
    """Marks the numbers of one document."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._folded, self._signs = layout, layout.folded, _signs_of_specimens(layout.words)

    def mark(self, mentions: list[Mention], start: int, end: int) -> None:
        """Give each of a sentence's numbers the specimen that its name says, or that a report opened with."""
        if not self._signs["perhaps"].search(" " + self._folded[max(start - _LONGEST_REPORT, 0) : end]):
            return
        if not self._signs["other"].search(self._folded, max(start - _LONGEST_REPORT, 0), end):
            return
        said = self._signs["other"].finditer(self._folded, self._start_of_clauses(start), end)
        reports = [
            each.span() for each in said if self._signs["reports"].match(self._folded, each.end(), end)
        ]
        above = self._over_the_list(start) or self._in_sentence_before(start, end)
        for mention in mentions:
            mention.specimen = self._in_name(mention)
            if not mention.specimen and not self._signs["blood"].search(mention.name.phrase):
                opened = bisect_right(reports, (mention.written.first, 0))
                report = reports[opened - 1] if opened else above
                mention.specimen = report if report and self._reaches(report, mention.written.first) else None

    def _start_of_clauses(self, start: int) -> int:
        """A report goes on over semicolons."""
        earliest = max(start - _LONGEST_REPORT, 0)
        while start > earliest and self._folded[start - 1] == ";":
            start = self._layout.sentence_at(start - 1)[0]
        return max(start, earliest)

    def _over_the_list(self, start: int) -> Place | None:
        lead_in = self._layout.lead_in(start)
        found = lead_in and self._signs["other"].search(self._folded, *lead_in)
        return found.span() if found else None

    def _in_sentence_before(self, start: int, end: int) -> Place | None:
        """As in `CSF was clear. Protein 40, glucose 57`, but not `Urinalysis was negative. Glucose 97`."""
        signs, folded = self._signs, self._folded
        if not start or not signs["typical"].search(folded, start, end):
            return None
        before = self._layout.sentence_at(start - 1)[0]
        found = signs["other"].search(folded, max(before, start - _LONGEST_REPORT), start)
        return found.span() if found and not signs["atypical"].search(folded, found.end(), end) else None

    def _in_name(self, mention: Mention) -> Place | None:
        """As in `urine sodium 20`, `sodium in urine was 20` and `20 cells in the urine`."""
        written, named_at = mention.written, mention.named_at or (mention.written.first,) * 2
        if self._signs["other"].search(mention.name.phrase):
            start = max(min(named_at[0], written.first) - _LONGEST_NAME, 0)
            found = self._signs["other"].search(self._folded, start, max(named_at[1], written.first))
            return found.span() if found else named_at
        after = self._signs["found in"].match(self._folded, written.end)
        return after.span("specimen") if after and named_at[0] >= written.first else None

    def _reaches(self, report: Place, at: int) -> bool:
        return at - report[1] <= _LONGEST_REPORT and not self._signs["ends"].search(
            self._folded, report[1], at
        )
