"""Sentences are passed over only where no value could stand in them."""

import runpy
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinrex
from clinrex.matching.parts import BatchPart
from clinrex.matching.windows import documents_of
from clinrex.models.extractor import ExtractorModel
from clinrex.rules.parser import parse_conditions
from clinrex.rules.rule import Rule
from clinrex.runtime.choose import LabelSettings
from clinrex.variables.catalogue import variable_files
from clinrex.variables.declaration import read_declaration

ANY_POINTS = -1_000_000
VARIABLES = ("weight", "blood_pressure", "potassium", "age", "hba1c", "pain_score", "temperature")
PIECES = [
    *("weight", "Wt", "BP", "K", "potassium", "A1c", "A 1 C", "T", "pain", "Age", "mujer de", "Na/K"),
    *("72", "4.1", "120/80", "120 over 80", "7/10", "38.5", "two", "3/14/2020", "<5", "over 9", "62M"),
    *("kg", "mmHg", "%", "°C", "years", "years old", "yo", "mmol/L"),
    *(
        "was",
        "it",
        "repeat",
        "and",
        "of",
        "he is",
        "rated",
        "on arrival",
        "the patient walked a long way " * 4,
    ),
]
JOINTS = [
    " ",
    " ",
    " ",
    "",
    ", ",
    ". ",
    "; ",
    ": ",
    ":\n",
    "\n",
    "\n- ",
    "  ",
    "\t",
    " | ",
    "\n---\n",
    " (",
    ") ",
]
notes = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(JOINTS)), max_size=16).map(
    lambda pieces: "".join(piece + joint for piece, joint in pieces)
)
load = cache(clinrex.load)


@cache
def narrow(name):
    return replace(load(name), window=2)


def assert_nothing_is_missed(model, texts):
    windows = model.windows(BatchPart(documents_of(texts), [model.keywords]))
    for finder in model.finders:
        threshold = finder.settings.threshold
        everything = finder.find(windows, ANY_POINTS)
        assert list(finder.find(windows, threshold)) == [
            (at, candidate) for at, candidate in everything if candidate.points >= threshold
        ]


@settings(max_examples=60)
@given(st.lists(notes, min_size=10, max_size=10))
def test_any_mixture_of_names_numbers_and_layout_gives_what_reading_all_of_it_would(texts):
    for name in VARIABLES:
        assert_nothing_is_missed(load(name), texts)
        assert_nothing_is_missed(narrow(name), texts)


PLACES = ["named", "name has", "preceded by", "followed by", "starts with", "ends with", "contains", "is"]
PATTERNS = [
    *("weight", "k | bp", "a 1 c", "pot*", "kg", "years old", "over {number}", "'<' {number}", "two", "'%'"),
    *(
        "{number} (kg | mmhg)",
        "{up to 3 words} pain",
        "was {up to 2 words}",
        "mmol '/' l",
        "{number > 50} '/'",
    ),
]
conditions = st.tuples(st.sampled_from(PLACES), st.sampled_from(PATTERNS)).map(" ".join) | st.sampled_from(
    ["it is an age", "it is the first of a ratio | the second of a ratio", "unit of mass"]
)
rules = st.tuples(st.lists(conditions, min_size=1, max_size=2).map(" & ".join), st.integers(-4, 12))


@settings(max_examples=100)
@given(st.lists(rules, min_size=1, max_size=4), st.lists(notes, min_size=10, max_size=10))
def test_any_rules_give_what_reading_everything_would(wordings, texts):
    model = ExtractorModel(
        method="scorecard",
        rules=tuple(
            Rule(parse_conditions(when, {}), "value", points, id=nth)
            for nth, (when, points) in enumerate(wordings, 1)
        ),
        keywords=("weight", "k", "kg", "pain"),
        window=3,
        cards=(LabelSettings("value", 6, extents=("comparator number unit ending", "number ratio")),),
        candidates={},
    )
    assert_nothing_is_missed(model, texts)


@pytest.mark.parametrize("name", [name for name in variable_files() if name != "smoking"])
def test_a_variables_own_cases_give_what_reading_all_of_them_would(name):
    cases = list(read_declaration(variable_files()[name]).cases)
    assert_nothing_is_missed(load(name), [*cases, *(joint.join(cases) for joint in (" ", "\n", "; "))])


RESULTS = [round(3.1 + nth % 20 / 10, 1) for nth in range(90)]
SERIES = {
    "a table": (90, "Date\tK\tNa\n", "1/{day}/2020\t{result}\t140\n"),
    "a list": (25, "Potassium:\n", "- 1/{day}/2020: {result} mmol/L\n"),
    "a sentence": (12, "Potassium was ", "{result} mmol/L on 1/{day}/2020, "),
}


@pytest.mark.parametrize(("count", "opening", "line"), SERIES.values(), ids=SERIES)
def test_a_series_of_results_is_read_past_the_window_of_its_name(count, opening, line, tmp_path):
    lines = (line.format(day=nth % 28 + 1, result=result) for nth, result in enumerate(RESULTS[:count]))
    note, model = f"{opening}{''.join(lines)}\nHer pain was 4.0 today.", load("potassium")
    assert [each.value for each in model.extract(note)] == RESULTS[:count]
    assert str(RESULTS[count - 1]) in str(model.explain(note))
    model.export(tmp_path / "potassium.py")
    exported = runpy.run_path(str(tmp_path / "potassium.py"))["extract"]
    assert [row["value"] for row in exported(note)] == RESULTS[:count]
    assert_nothing_is_missed(model, [note])
