"""The context of any span of a note: whether it is a present fact about the patient."""

import re
from typing import NamedTuple

from clinrex.reader.cues import MarkedSentence, Marker, marked_sentence
from clinrex.reader.forms import answer_after, empty_box, shared_answer
from clinrex.reader.general import GENERAL_LISTS, general_cue
from clinrex.reader.layout import Layout
from clinrex.reader.people import is_subject, person_after, subject_before
from clinrex.reader.scope import (
    BOX_LISTS,
    Focus,
    cue_after,
    cue_before_number,
    cue_before_words,
    lists_of,
    target_at,
)

_CUE_KINDS = "before words short bounds ranges numbers next after around answers"
_CUE_LISTS = {flag: lists_of(flag, _CUE_KINDS) for flag in ("negated", "hypothetical", "past", "uncertain")}
_PERSON_LISTS = lists_of("other_person", "people words next after same")
_NUMBER_LISTS = _PERSON_LISTS.union(
    BOX_LISTS,
    GENERAL_LISTS,
    *(lists_of(flag, "before bounds ranges numbers attaining around") for flag in _CUE_LISTS),
)
_SECTION_FLAGS: dict[str | None, str] = {
    "family history": "other_person",
    "past medical history": "past",
    "past surgical history": "past",
    "goals": "hypothetical",
    "instructions": "hypothetical",
}
_DIGIT_FIRST = re.compile(r"[^\w\n]{0,4}\d")
_ANSWER_ON_LINE = re.compile(r"[* ]{0,3}:[* ]{0,20}\w")
# Letters that must follow a prefix, so that "none" is not read as "non-e".
_SHORTEST_ROOT = 3
_PRESENT_REACH = 4
_LONGEST_LABEL = 5


class ContextCue(NamedTuple):
    """The words that set a flag. For a section's default, they are its heading."""

    flag: str
    start: int
    end: int


class Context(NamedTuple):
    """What the words around a span, and its section, say of it."""

    negated: bool = False
    hypothetical: bool = False
    past: bool = False
    other_person: bool = False
    unticked: bool = False
    uncertain: bool = False
    general: bool = False
    section: str | None = None
    cues: tuple[ContextCue, ...] = ()


def context_of(layout: Layout, start: int, end: int) -> Context:
    """The context of `layout.text[start:end]`. A span that starts with a number is read as a value."""
    section = layout.section_at(start)
    sentence = marked_sentence(layout, start)
    has_digit_first = bool(_DIGIT_FIRST.match(layout.folded, start, end))
    if has_digit_first and section not in _SECTION_FLAGS and sentence.lists.isdisjoint(_NUMBER_LISTS):
        return Context(section=section)
    target = target_at(sentence, start, end, has_digit_first)
    if target.first >= target.last:
        return Context(section=section)
    marks = _flagging_marks(target) | {"general": general_cue(layout, target)}
    spans = {flag: _mark_span(sentence, mark) for flag, mark in marks.items() if mark}
    heading = layout.heading_at(start)
    spans = {flag: span for flag, span in spans.items() if span[0] >= heading[0]}
    if not target.is_number:
        spans |= _prefixes(layout, target, start)
    default = _SECTION_FLAGS.get(section)
    if default and _is_next_field(layout, sentence, heading[1]):
        default = None
    person = _other_person(layout, target, in_family=default == "other_person")
    if person and person[0] >= heading[0]:
        spans["other_person"] = person
    applies = default == "past" or (default == "hypothetical" and (target.is_bound or not target.is_number))
    if default and applies and "present.around" not in sentence.lists:
        spans.setdefault(default, heading)
    cues = tuple(ContextCue(flag, *span) for flag, span in spans.items())
    return Context(**dict.fromkeys(spans, True), section=section, cues=cues)


def _is_next_field(layout: Layout, sentence: MarkedSentence, heading_end: int) -> bool:
    """In a form, a heading that is answered on its own line says nothing of the next label."""
    answered = bool(_ANSWER_ON_LINE.match(layout.folded, heading_end))
    labelled = sentence.start > heading_end and ":" in sentence.keys[:_LONGEST_LABEL]
    return answered and labelled and "other_person.people" not in sentence.lists


def _mark_span(sentence: MarkedSentence, mark: Marker) -> tuple[int, int]:
    return sentence.starts[mark.first], sentence.ends[mark.last - 1]


def _flagging_marks(target: Focus) -> dict[str, Marker | None]:
    sentence = target.sentence
    has_boxes = not sentence.lists.isdisjoint(BOX_LISTS)
    if has_boxes and (answer := shared_answer(target)):
        return {flag: answer for flag in _CUE_LISTS if f"{flag}.answers" in answer.lists}
    marks = {}
    for flag, lists in _CUE_LISTS.items():
        if lists.isdisjoint(sentence.lists):
            continue
        if target.is_number:
            marks[flag] = cue_before_number(target, flag) or cue_after(target, flag)
        else:
            marks[flag] = (
                answer_after(target, flag) or cue_before_words(target, flag) or cue_after(target, flag)
            )
    past, plan = marks.get("past"), marks.get("hypothetical")
    # In "trying to quit", the quitting has not happened.
    if past and (_is_present(target) or (plan and plan.first < past.first and "past.short" in past.lists)):
        del marks["past"]
    if has_boxes:
        marks["unticked"] = empty_box(target)
    return marks


def _is_present(target: Focus) -> bool:
    for mark in target.sentence.after(target.last, _PRESENT_REACH):
        if "present.around" in mark.lists:
            return not target.sentence.key(mark.last).isalnum() and target.sentence.key(mark.last) != "#"
        if mark.lists:
            break
    return False


def _prefixes(layout: Layout, target: Focus, start: int) -> dict[str, tuple[int, int]]:
    """Cues within the target's own word: "non-user", "nonuser", or the "user" of "nonuser"."""
    sentence, found = target.sentence, {}
    word, at = sentence.keys[target.first], sentence.starts[target.first]
    hyphened = target.last - target.first == 3 and sentence.keys[target.first + 1] == "-"
    prefix = word if hyphened else word[: max(0, start - at)]
    for flag in ("negated", "past"):
        if prefix in layout.words.folded(f"{flag}.next"):
            if f"{flag}.pseudo" not in sentence.mark_at(target.first).lists:
                found[flag] = at, at + len(prefix)
        elif target.last - target.first == 1:
            for beginning in layout.words.folded(f"{flag}.beginnings"):
                if word.startswith(beginning) and len(word) >= len(beginning) + _SHORTEST_ROOT:
                    found[flag] = at, at + len(word)
    return found


def _other_person(layout: Layout, target: Focus, in_family: bool) -> tuple[int, int] | None:
    sentence = target.sentence
    if not in_family and sentence.lists.isdisjoint(_PERSON_LISTS):
        return None
    subject = subject_before(target)
    lists = subject.lists if subject else frozenset()
    named = subject if lists & _PERSON_LISTS and "other_person.same" not in lists else person_after(target)
    if named:
        return _mark_span(sentence, named)
    if "other_person.same" in lists or (in_family and "other_person.pronouns" in lists):
        return _last_person(layout, target)
    if not in_family or "other_person.patient" in lists:
        return None
    # A note's last heading runs on over whatever follows, so a number needs more than the heading.
    heading = layout.heading_at(sentence.starts[target.first])
    is_family = (
        not target.is_number or sentence.starts[0] <= heading[0] or "other_person.people" in sentence.lists
    )
    return heading if is_family else None


def _last_person(layout: Layout, target: Focus) -> tuple[int, int] | None:
    """The person whom a pronoun may stand for: a subject earlier in this sentence, or in the one before."""
    start = target.sentence.starts[target.first]
    for sentence in (target.sentence, marked_sentence(layout, max(0, target.sentence.start - 2))):
        for mark in reversed(sentence.marks):
            is_earlier = "other_person.people" in mark.lists and sentence.starts[mark.first] < start
            if is_earlier and is_subject(sentence, mark):
                return _mark_span(sentence, mark)
    return None
