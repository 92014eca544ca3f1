"""Finds the numbers that go together: a ratio, a list with a name for each, or a row under its headers."""

import re
from itertools import islice, pairwise

from clinrex.reader.kinds import CLOCK_TIME, DATE, DURATION, MEASUREMENT
from clinrex.reader.leads import LONGEST_TAIL, Lead
from clinrex.reader.pairs import LISTED, SLASHED, SPACED, flattened_header, joint_of, listed_names
from clinrex.reader.roles import FIRST_OF_LIST, FIRST_OF_RATIO, LATER_IN_LIST, SECOND_OF_RATIO, Mention
from clinrex.reader.vocabulary import Words, phrase_key
from clinrex.text.document import Document
from clinrex.text.tokens import LETTER

_LETTER = re.compile(LETTER)
_WORDS_AFTER_A_VERB = 2


class Runs:
    """Names the runs of numbers in one document."""

    def __init__(self, document: Document, words: Words) -> None:
        self._text, self._folded, self._words = document.text, document.folded, words

    def starting_at(self, mentions: list[Mention], at: int, lead: str, lead_start: int) -> list[Mention]:
        """Name and return the numbers from here that go together: a list of named values, or a ratio."""
        first = mentions[at]
        if at + 1 == len(mentions):
            return [first]
        second = mentions[at + 1]
        gap = self._folded[first.written.end : second.written.start]
        # Without the test for words, each number of a long row would read all the rest.
        may_be_listed = (len(gap) == 1 or joint_of(gap, self._words)) and _LETTER.search(lead)
        if may_be_listed and (listed := self._listed(mentions, at, lead, lead_start)):
            return listed
        return [first, second] if self._join_as_ratio(first, second) else [first]

    def _listed(self, mentions: list[Mention], at: int, lead: str, lead_start: int) -> list[Mention]:
        """The numbers from here, if the lead has a name for each."""
        as_written = self._text[lead_start : lead_start + len(lead)]
        if row := self._flattened_row(mentions, at, lead, as_written, lead_start):
            return row
        if listed := self._list_with_a_ratio(mentions, at, lead, as_written, lead_start):
            return listed
        run, joint = self._run(mentions, at) if mentions[at].kind == MEASUREMENT else ([], None)
        if not joint:
            return []
        after = self._folded[run[-1].written.end : run[-1].written.end + LONGEST_TAIL]
        names = listed_names(lead, as_written, [each.written for each in run], joint, after, self._words)
        whole = " ".join(lead[names[0][0] :].split()) if names else ""
        for mention, (offset, its_lead) in zip(run, names, strict=False):
            mention.take_lead(its_lead, lead_start + offset)
            mention.role = FIRST_OF_LIST if mention is run[0] else LATER_IN_LIST
            if _share_an_initial([each for _, each in names]):
                mention.name = mention.name._replace(phrase=whole)
        return run if names else []

    def _flattened_row(
        self, mentions: list[Mention], at: int, lead: str, as_written: str, lead_start: int
    ) -> list[Mention]:
        """Name and return the numbers that follow a row of headers. A date or a ratio fills one cell."""
        cells = [[mentions[at]]]
        for nth in range(at + 1, len(mentions)):
            gap = self._folded[mentions[nth - 1].written.end : mentions[nth].written.start]
            if joint_of(gap, self._words) == SPACED:
                cells.append([mentions[nth]])
            elif gap == "/" or (len(gap) == 1 and mentions[nth].kind in (DATE, CLOCK_TIME)):
                cells[-1].append(mentions[nth])
            else:
                break
        numbers = [cell[0].written for cell in cells]
        names = flattened_header(lead, as_written, numbers, self._words) if len(cells) > 1 else []
        return self._named_cells(cells, names, lead_start)

    def _list_with_a_ratio(
        self, mentions: list[Mention], at: int, lead: str, as_written: str, lead_start: int
    ) -> list[Mention]:
        """As in `pressure and pulse were 130/80 and 64`. Only a plural verb makes sure of such a list."""
        if self._words.folded("names.plural").isdisjoint(lead.split()[-_WORDS_AFTER_A_VERB:]):
            return []
        cells = [[mentions[at]]]
        for before, mention in pairwise(islice(mentions, at, None)):
            joint = joint_of(self._folded[before.written.end : mention.written.start], self._words)
            if joint == LISTED:
                cells.append([mention])
            elif joint == SLASHED:
                cells[-1].append(mention)
            else:
                break
        if len(cells) < 2 or max(map(len, cells)) != 2:
            return []
        names = listed_names(lead, as_written, [cell[0].written for cell in cells], LISTED, "", self._words)
        return self._named_cells(cells, names, lead_start)

    def _named_cells(
        self, cells: list[list[Mention]], names: list[tuple[int, Lead]], lead_start: int
    ) -> list[Mention]:
        for cell, (offset, its_lead) in zip(cells, names, strict=False):
            for mention in cell:
                mention.take_lead(its_lead, lead_start + offset)
                mention.role = FIRST_OF_LIST if cell is cells[0] else LATER_IN_LIST
            if len(cell) == 2:
                self._join_as_ratio(*cell)
        return [mention for cell in cells for mention in cell] if names else []

    def _run(self, mentions: list[Mention], at: int) -> tuple[list[Mention], str | None]:
        """The measurements from here that are all slashed, or all listed."""
        run, joint = [mentions[at]], None
        for mention in islice(mentions, at + 1, None):
            its_joint = joint_of(self._folded[run[-1].written.end : mention.written.start], self._words)
            if (
                its_joint in (None, SPACED)
                or its_joint != (joint or its_joint)
                or mention.kind != MEASUREMENT
            ):
                if its_joint == SLASHED and joint:  # The last number begins a ratio, so it is none of these.
                    run.pop()
                break
            run.append(mention)
            joint = its_joint
        return run, joint if len(run) > 1 else None

    def _join_as_ratio(self, first: Mention, second: Mention) -> bool:
        """Make partners of these two, if they are a ratio."""
        one, other = first.written, second.written
        gap = self._folded[one.end : other.first]
        if len(gap) > LONGEST_TAIL or (one.unit and other.unit and one.unit != other.unit):
            return False
        if first.kind != MEASUREMENT or phrase_key(gap) not in self._words.folded("names.ratios"):
            return False
        if second.kind == DURATION and gap != "/":  # As in "fell to 127 over 3 days".
            return False
        first.role, first.partner, second.partner = FIRST_OF_RATIO, other, one
        second.take_name(first, SECOND_OF_RATIO)
        first.unit = first.unit or second.unit
        return True


def _share_an_initial(leads: list[Lead]) -> bool:
    """As in `H and H`, where only its place tells one name from the other."""
    last_words = [{head.rpartition(" ")[2] for head in lead.name.heads} for lead in leads]
    return any(len(word) == 1 for word in set.intersection(*last_words))
