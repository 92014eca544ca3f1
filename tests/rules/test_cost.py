"""No pattern that is accepted can make a runtime slow."""

import pytest

from clinrex import InputError
from clinrex.rules.parser import parse
from clinrex.rules.pattern import Term
from clinrex.rules.regex import regex


@pytest.mark.parametrize(
    "source",
    [
        "((a?){1,10}){1,10}",
        "(a{1,10}){1,10}",
        "(a | a a){1,45} b",
        "(a a | á a){1,45} b",
        "({word} {word} | {anything} {anything}){1,45} b",
        "({word} | a a){1,45} b",
        "({space} | {same line}){1,40} b",
        "{up to 24 words} {up to 24 words} {up to 24 words} {up to 24 words} b",
        "a? " * 40 + "b",
    ],
)
def test_a_pattern_that_can_match_in_very_many_ways_is_refused(source):
    with pytest.raises(InputError, match="too many ways"):
        parse(source)


@pytest.mark.parametrize(
    "source",
    [
        "a {up to 40 words} b {up to 40 words} c",
        "(a | b c | {number}){1,45}",
        "({unit} | {time unit} | {to} | '-' | {word}){1,90}",
        " ".join(f"{letter}?" for letter in "abcdefghijklmnopqrstuvwxyz"),
        " | ".join(f"w {number}" for number in range(2000)),
    ],
    ids=lambda source: source[:30],
)
def test_a_long_pattern_whose_options_exclude_each_other_is_accepted(source):
    assert regex(parse(source))


def test_single_tokens_of_overlapping_terms_are_tested_once():
    assert regex(parse("{to} | ({to} | '-')")).count(r"\s*+") == 1


@pytest.mark.parametrize("first", ["{space}", "{up to 0 words}", "a"])
@pytest.mark.parametrize(
    "level", ["{t} {t}", "{t} | {t} {space}", "{up to 0 words, no t, no t}", "{t}", "{t}{1,9}"]
)
def test_terms_that_grow_at_each_level_are_refused(first, level):
    pattern = parse(first)
    with pytest.raises(InputError, match=r"too (large|long|many ways)"):
        for _ in range(100):
            pattern = parse(level, {"t": Term("t", pattern)})
