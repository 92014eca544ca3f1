from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinrex.errors import InputError
from clinrex.reader.public import context

FLAGS = {
    "n": "negated",
    "h": "hypothetical",
    "p": "past",
    "o": "other_person",
    "g": "general",
    "u": "unticked",
    "q": "uncertain",
}
LINES = Path(__file__).with_name("contexts.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split(" | ", 1) for line in LINES if not line.startswith("#")]


def read(marked):
    return context(marked.replace("«", "").replace("»", ""), marked.index("«"), marked.index("»") - 1)


@pytest.mark.parametrize(("expected", "marked"), CASES)
def test_a_span_has_its_flags_with_either_line_end(expected, marked):
    for line_end in ("\n", "\r\n"):
        found = read(marked.replace("\\n", line_end))
        letters = {letter for letter, flag in FLAGS.items() if getattr(found, flag)}
        assert {letter for letter in letters if letter.upper() not in expected} == set(expected) & set(FLAGS)


def test_each_flag_names_its_cue():
    text = "PMH: asthma. Denies gout."
    found = context(text, 20, 24)
    assert {cue.flag: text[cue.start : cue.end] for cue in found.cues} == {"negated": "Denies", "past": "PMH"}
    assert found.section == "past medical history"


@pytest.mark.parametrize(("start", "end"), [(-1, 2), (2, 2), (3, 1), (0, 9)])
def test_a_span_outside_the_text_is_refused(start, end):
    with pytest.raises(InputError, match="no span of this text"):
        context("cough", start, end)


@pytest.mark.parametrize("arguments", [(None, 0, 1), (b"cough", 0, 1), ("cough", 0.0, 1)])
def test_a_wrong_type_is_refused(arguments):
    with pytest.raises(TypeError, match="must be"):
        context(*arguments)


PIECES = [
    *["no", "if", "mother", "he died", "FH:", "[ ]", "[x]", "non", "12", "goal", "and", "in 2001", "é", "é"],
    *" \n\r:,.()-/?>",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=14), st.sampled_from(["", " "]))
def test_any_span_has_a_context_whose_cues_match_its_flags(pieces, space):
    text = space.join(pieces)
    for start in range(len(text)):
        found = context(text, start, min(len(text), start + 3))
        assert {cue.flag for cue in found.cues} == {flag for flag in FLAGS.values() if getattr(found, flag)}
        assert all(0 <= cue.start < cue.end <= len(text) for cue in found.cues)
