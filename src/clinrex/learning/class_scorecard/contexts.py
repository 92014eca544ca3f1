"""What the reader says of each hit in the training notes, and which contexts a rule should leave out.

A rule's guard is the contexts in which its hits do not count, such as `it is not negated | hypothetical`.
Here a set of contexts is a number with a bit for each of the `TRAITS`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from clinrex.arrays import Array
from clinrex.learning.class_scorecard.index import Parts, conditions_of, split
from clinrex.learning.class_scorecard.phrases import Candidates
from clinrex.learning.privacy import support
from clinrex.learning.solver import indicator
from clinrex.learning.training_set import ClassExamples
from clinrex.matching.compiling import hit_facts
from clinrex.matching.dfa import Automaton
from clinrex.matching.mentions import Mentions
from clinrex.reader.facts import ANOTHER_PERSON, CONTEXT_FLAGS, GENERAL
from clinrex.reader.kinds import CHANGE, REFERENCE_RANGE
from clinrex.rules.pattern import Gap, Pattern, asks_for_a_number, choice, literal, phrase
from clinrex.rules.rule import EXCEPTIONS, Condition, Rule
from clinrex.rules.terms import keyword_term, term
from clinrex.runtime.hits import HitFacts, JudgedHit

STATES = (ANOTHER_PERSON, GENERAL, "unticked", "hypothetical", "uncertain", "negated", "past")
"""Of a hit in two of these, the first counts: `her father never had it` is about another person."""
_KINDS_OF_NUMBER = (REFERENCE_RANGE, CHANGE)
TRAITS = (*STATES, *_KINDS_OF_NUMBER)
_SHOWN = (
    "negated",
    "hypothetical",
    "past",
    "uncertain",
    ANOTHER_PERSON,
    GENERAL,
    "unticked",
    *_KINDS_OF_NUMBER,
)

TELLING_COST, STATE_COST, SECTION_COST = 0.2, 0.7, 1.3
"""For the lasso, where a word costs 1: a keyword in a telling state, in another, and in a section."""
GIVEN_COST = 0.3
PRESENT_SHARE, STATE_SHARE = 0.6, 0.85
"""A state tells a class if this share of its patients, and two at least, have that class. Notes of any class
may have a present keyword beside others. A state with less, such as `past` in `history of`, is left to words.
"""
OVERRULED, MOST_FROM_A_PATIENT = 2.0, 1.5
"""In nats of the labels' likelihood. So it takes two patients to overrule a default."""
OVERRULED_PER_PATIENT = 0.1
"""Of ten patients or so, one is enough."""
_PATTERNS_AT_ONCE = 32


def _bits(*traits: str) -> int:
    return sum(1 << TRAITS.index(trait) for trait in traits)


EVERY_STATE = _bits(*STATES)
_OF_WORDS = _bits(ANOTHER_PERSON, GENERAL, "unticked", "hypothetical", "negated")
_OF_NUMBERS = _OF_WORDS | _bits(*_KINDS_OF_NUMBER)


def _state(trait: str) -> Condition:
    return Condition("it is", literal(trait))


def guarded(parts: Parts, guard: int) -> Parts:
    traits = [literal(trait) for trait in _SHOWN if guard & _bits(trait)]
    return (*parts, Condition("it is not", choice(traits))) if traits else parts


def _own_state(parts: Parts) -> int:
    """The state that these parts ask their hit to be in, if any."""
    return _bits(*(trait for trait in STATES if _state(trait) in split(parts)[1]))


def _open_to(parts: Parts) -> int:
    """The contexts that a rule's guard may hold."""
    if not split(parts)[0]:
        return 0
    if state := _own_state(parts):
        return state - 1
    return _bits(*TRAITS) if _is_on_a_number(parts) else EVERY_STATE


def _is_on_a_number(parts: Parts) -> bool:
    return asks_for_a_number(phrase(split(parts)[0]))


class HitContexts:
    """The contexts of patterns' hits. Only the patterns that a fit picks are read, and each only once."""

    def __init__(self, notes: ClassExamples) -> None:
        self.notes, self._hits = notes, dict[Parts, Array]()
        self._keyword: tuple[Pattern] = (keyword_term(notes.keywords),)

    def fires(self, patterns: Sequence[Parts], guards: Iterable[int]) -> csr_array:
        """A row for each pattern, with the notes in which a hit passes its guard."""
        self._read([parts for parts in dict.fromkeys(patterns) if parts not in self._hits])
        hits = (self._hits[parts] for parts in patterns)
        passed = [notes[its & guard == 0] for (notes, its), guard in zip(hits, guards, strict=True)]
        rows = np.repeat(np.arange(len(passed)), list(map(len, passed)))
        return indicator(
            rows, np.concatenate([rows[:0], *passed]), (len(passed), len(self.notes.labels))
        ).sign()

    def keyword_rules(self, train: Array) -> Candidates:
        """A keyword as a present fact, in each other state, and in each section.

        If its state tells the class, as a present and a negated one do, those states cost next to nothing.
        """
        if not self.notes.keywords:
            return Candidates([].__getitem__, np.zeros(0), self.fires([], []))
        states = [self._keyword, *((*self._keyword, _state(trait)) for trait in reversed(STATES))]
        sections = sorted(set(self.notes.words.section_kinds.values()))
        patterns = states + [(*self._keyword, Condition("in section", literal(each))) for each in sections]
        fires = self.fires(patterns, map(_open_to, patterns))
        cost = np.where(np.arange(len(patterns)) < len(states), STATE_COST, SECTION_COST)
        present, past, negated = told = [
            self._class_told(fires[[at]].indices, train, share)
            for at, share in enumerate((PRESENT_SHARE, STATE_SHARE, STATE_SHARE))
        ]
        if present is not None and {past, negated} - {present, None}:
            cost[: len(told)] = [STATE_COST if label is None else TELLING_COST for label in told]
        return Candidates(patterns.__getitem__, cost, fires)

    def whole_rules(self, rules: Sequence[Rule]) -> Candidates:
        """Rules that are offered as they stand, with the guards that they have."""
        texts, fired, _, _ = Mentions(rules, self.notes.words).fired(self.notes.documents, self.notes.tokens)
        patterns: list[Parts] = [rule.conditions for rule in rules]
        for at, parts in enumerate(patterns):
            self._hits[parts] = np.outer((1, 0), texts[fired == at])
        fires = self.fires(patterns, [0] * len(rules))
        return Candidates(patterns.__getitem__, np.full(len(rules), GIVEN_COST), fires)

    def is_a_present_keyword(self, parts: Parts) -> bool:
        words, facts = split(parts)
        return words == self._keyword and all(fact.place in EXCEPTIONS for fact in facts)

    def plan_to_stop(self, label: int, train: Array) -> Parts | None:
        """A rule for the class of a present keyword: what someone is urged to stop still goes on.

        It needs no label in its favour, only a note in which the keyword is something that can be stopped.
        """
        (keyword,), stopping = self._keyword, term("stopping")
        words = choice([phrase([stopping, Gap(2, (term("stop"),)), keyword]), phrase([keyword, stopping])])
        planned = (words, _state("hypothetical"))
        anywhere, fired = self.fires([(words,), planned], [0, _open_to(planned)]).toarray()[:, train] > 0
        overruled = self._class_told(train[fired], train, PRESENT_SHARE) not in (label, None)
        return guarded(planned, _open_to(planned)) if anywhere.any() and not overruled else None

    def guards(
        self, patterns: Sequence[Parts], by_class: Array, start: Array, train: Array, telling: bool
    ) -> list[int]:
        """Each rule's guard: the defaults, less what the labels overrule, and with what they ask for.

        `by_class` has each rule's weight for each class. The rules of one class share a guard, as do all
        rules on numbers, so that bands leave no holes. Where states are `telling`, each is a default.
        """
        allowed = np.array([_open_to(parts) for parts in patterns], np.intp)
        on_keyword = np.array([split(parts)[0] == self._keyword for parts in patterns], bool)
        guards = np.where(on_keyword, allowed, 0)
        sets = np.where([_is_on_a_number(parts) for parts in patterns], -1, np.abs(by_class).argmax(axis=1))
        fires = self.fires(patterns, guards)
        scores = fires.T @ by_class + start
        overruled = min(OVERRULED, OVERRULED_PER_PATIENT * len(np.unique(self.notes.groups[train])))
        for number in np.unique(sets).tolist():
            rules = np.flatnonzero(sets == number)
            its, weights = [patterns[at] for at in rules.tolist()], by_class[rules]
            others = scores - fires[rules].T @ weights
            defaults = _OF_NUMBERS if number < 0 else EVERY_STATE if telling else _OF_WORDS
            # A class that is told by a past keyword has no quarrel with other past words.
            for parts, weight in zip(its, weights.sum(axis=1), strict=True):
                defaults &= ~_own_state(parts) if weight > 0 else -1
            for bit in map(_bits, TRAITS):
                tried = guards[rules] & ~bit, guards[rules] | bit & allowed[rules]
                before, after = (others + self.fires(its, each).T @ weights for each in tried)
                gain = self._gain(before, after, train)
                guards[rules] = tried[gain > (-overruled if bit & defaults else OVERRULED)]
        return guards.tolist()

    def _gain(self, before: Array, after: Array, train: Array) -> float:
        """How much likelier the labels become."""
        changes = (log_softmax(after, axis=1) - log_softmax(before, axis=1))[train, self.notes.labels[train]]
        by_patient = np.bincount(self.notes.groups[train], changes)
        counts = np.maximum(np.bincount(self.notes.groups[train], np.abs(changes) > 0.1), 1)
        return float(np.clip(by_patient / np.sqrt(counts), -MOST_FROM_A_PATIENT, MOST_FROM_A_PATIENT).sum())

    def _class_told(self, fired: Array, train: Array, share: float) -> int | None:
        fired = np.intersect1d(fired, train)
        counts = support(self.notes.labels[fired], self.notes.groups[fired], len(self.notes.classes))
        return int(counts.argmax()) if counts.max() >= max(2, share * counts.sum()) else None

    def _read(self, patterns: list[Parts]) -> None:
        by_words = defaultdict(list)
        for parts in patterns:
            by_words[conditions_of(parts)[0].pattern].append((parts, hit_facts(conditions_of(parts))))
        # Gaps multiply an automaton's states, so it pays to make several small ones.
        words = list(by_words)
        for at in range(0, len(words), _PATTERNS_AT_ONCE):
            self._read_together({each: by_words[each] for each in words[at : at + _PATTERNS_AT_ONCE]})

    def _read_together(self, by_words: dict[Pattern, list[tuple[Parts, HitFacts]]]) -> None:
        asking, tokens = list(by_words.values()), self.notes.tokens
        found: dict[Parts, set[tuple[int, int]]] = {parts: set() for each in asking for parts, _ in each}
        for which, first, lengths in Automaton(list(by_words)).matches_in_turn(tokens):
            for at, note, *span in np.column_stack((which, *tokens.locate(first, first + lengths))).tolist():
                # One hit with no context at all passes any guard.
                if unsettled := [each for each in asking[at] if (note, 0) not in found[each[0]]]:
                    hit = JudgedHit(self.notes.reader(note), span[0], span[1], unsettled[0][1].of_number)
                    for parts, facts in unsettled:
                        if hit.all_hold(facts.tests):
                            found[parts].add((note, _contexts_of(hit)))
        self._hits |= {parts: np.array(sorted(its), np.intp).reshape(-1, 2).T for parts, its in found.items()}


def _contexts_of(hit: JudgedHit) -> int:
    traits = (
        [state for state in STATES if getattr(hit.context, CONTEXT_FLAGS[state])] if hit.context.cues else []
    )
    return _bits(*traits, *(filter(hit.has_trait, _KINDS_OF_NUMBER) if hit.mention else ()))
