"""Matches a list of names to a list of numbers: `Hgb/Hct 10.4/31.2`, `BUN and creatinine 31 and 1.6`, and a
table that was flattened to one line.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from clinrex.reader.leads import Lead, lead_of
from clinrex.reader.vocabulary import READER_WORD, Words
from clinrex.text.quantities import TOPS_OF_SCALES, Written, size_of

SLASHED, LISTED, SPACED = "slashed", "listed", "spaced"
"""How the numbers of a run are joined."""

_LONGEST_LISTED_NAME = 4
_ALIKE = 2
"""Numbers within this factor may well be two results of one test."""
_HEADER_CELL = re.compile(r"[A-Z][^\s,;:]*+(?: ?[(\[][^()\[\]]*[)\]])?")
_WIDE_HEADER_CELL = re.compile(r"[^\s|:]+(?: [^\s|:]+)*")


@lru_cache(maxsize=8)
def _joints_of(words: Words) -> tuple[re.Pattern[str], re.Pattern[str]]:
    conjunction = "|".join(sorted(map(re.escape, words.folded("scope.and"))))
    listing = rf",? ?(?<!\w)(?:{conjunction})(?!\w)|&|,"
    outside_brackets = r"(?![^()\[\]]*[)\]])"
    return re.compile(rf" ?(?:{listing}) ?"), re.compile(rf"({listing}|/){outside_brackets}")


def joint_of(gap: str, words: Words) -> str | None:
    """How two numbers are joined by the text between them, if that is all that it does."""
    if gap.strip() == "/":
        return SLASHED
    if not gap.strip(" |"):
        return SPACED
    return LISTED if _joints_of(words)[0].fullmatch(gap) else None


def listed_names(
    lead: str, as_written: str, numbers: Sequence[Written], joint: str, after: str, words: Words
) -> list[tuple[int, Lead]]:
    """A name for each number of a run, with where its text starts in the lead. Empty if they share one name.

    `after` is the text that follows the run.
    """
    cuts = list(_joints_of(words)[1].finditer(lead))[1 - len(numbers) :]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(lead)]
    names = [_ListedName.of(lead, as_written, *span, words) for span in zip(starts, ends, strict=True)]
    if len(names) < len(numbers) or not _are_plain_names(names, words):
        return []
    if all(cut[0] == "/" for cut in cuts):
        belong = not _is_shorthand(lead, cuts[0].start(), names)
    else:
        said = {*names[-1].lead.between, *READER_WORD.findall(after)[:2]}
        belong = _one_each(names, numbers, joint, said, words, last_cut=cuts[-1][0])
    return [(name.start, name.lead) for name in names] if belong else []


class _ListedName(NamedTuple):
    """`spelt` has its own words as the note writes them, and `lead_in` whatever comes before those."""

    start: int
    lead: Lead
    spelt: list[str]
    lead_in: str

    @classmethod
    def of(cls, folded: str, as_written: str, start: int, end: int, words: Words) -> "_ListedName":
        lead = lead_of(folded[start:end], False, words)
        first, last = lead.core or (0, end - start)
        return cls(
            start, lead, as_written[start + first : start + last].split(), folded[start : start + first]
        )


def _are_plain_names(names: list[_ListedName], words: Words) -> bool:
    """Whether these are a list of things, and not clauses that happen to be joined."""
    verbs = words.folded("names.links")
    return (
        all(name.lead.name.heads and name.spelt for name in names)
        and all(verbs.isdisjoint(name.lead.between) for name in names[:-1])
        and all(len(name.spelt) <= _LONGEST_LISTED_NAME for name in names[1:])
        and all(verbs.isdisjoint(name.lead_in.split()) for name in names[1:])
    )


def _is_shorthand(lead: str, slash: int, names: list[_ListedName]) -> bool:
    """As in `s/p CABG BP 120/80`, `w/ BP 120/80` and `B/P 120/80`, but not `H/H 10/30`."""
    one, other = names[0].spelt[-1], names[1].spelt[0]
    only_spaced_after = lead[slash + 1 : slash + 2] == " " != lead[slash - 1]
    are_initials = len(names) == 2 and len(other) == 1 and one != other
    return len(one) == 1 and (len(names[1].spelt) > 1 or only_spaced_after or are_initials)


def _one_each(
    names: list[_ListedName],
    numbers: Sequence[Written],
    joint: str,
    said: set[str],
    words: Words,
    last_cut: str,
) -> bool:
    """`BUN and creatinine 31 and 1.6` has one each, but not `has diabetes and glucose was 142 and 178`."""
    if not said.isdisjoint(words.folded("names.plural")):
        return True
    one, other = (each.quantity.value or 0 for each in numbers[:2])
    is_a_score = joint == SLASHED and one % 1 == 0 and one <= other and other in TOPS_OF_SCALES
    # As in "CHF and MMSE 24/30". Tests that go in pairs tend to share an initial: "Hgb and Hct 10/30".
    if is_a_score and names[0].spelt[-1][0].lower() != names[-1].spelt[0][0].lower():
        return False
    if all(name.spelt[-1].isupper() for name in names):
        return True
    if last_cut == "," and len(numbers) == 2:
        return False
    if joint == SLASHED:
        return not (one > other and one % 1 == other % 1 == 0)
    first = names[0].lead
    is_one_clause = first.core and not first.between and said.isdisjoint(words.folded("names.singular"))
    return bool(is_one_clause) or not _are_alike(numbers)


def flattened_header(
    lead: str, as_written: str, numbers: Sequence[Written], words: Words
) -> list[tuple[int, Lead]]:
    """Names in a row, each with a capital or set apart by wide spaces, and then rows of as many numbers."""
    header = as_written.rstrip(" :|\t")
    is_wide = bool(re.search(r"  |[\t|]", header.strip()))
    cells: list[re.Match[str]] = []
    for cell in reversed(list((_WIDE_HEADER_CELL if is_wide else _HEADER_CELL).finditer(header))):
        if header[cell.end() : cells[0].start() if cells else len(header)].strip(" |\t"):
            break
        if cell[0][0].isdigit():
            break
        cells.insert(0, cell)
    cells = cells[-len(numbers) :]
    if len(cells) < 2 or len(numbers) % len(cells):
        return []
    if _are_alike(numbers) and not is_wide and not all(cell[0].isupper() for cell in cells):
        return []  # Such as "Serum Potassium 3.1 3.8".
    names = [(cell.start(), lead_of(lead[cell.start() : cell.end()], False, words)) for cell in cells]
    return names * (len(numbers) // len(cells))


def _are_alike(numbers: Sequence[Written]) -> bool:
    sizes = [size_of(each) or 0 for each in numbers]
    return max(sizes) <= _ALIKE * min(sizes)
