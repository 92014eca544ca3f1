"""A range means the same as a regex and in the batch matcher: what `token_size` says."""

import re
from decimal import Decimal
from operator import eq, ge, gt, le, lt

from hypothesis import given, settings
from hypothesis import strategies as st

from clinrex.matching.alphabet import Alphabet
from clinrex.rules.pattern import Range
from clinrex.rules.readable import plain
from clinrex.rules.regex import regex
from clinrex.text.numbers import token_size

digits = st.text("0159", min_size=1, max_size=4)
tokens = st.builds(
    lambda first, rest: first + "".join(rest),
    digits,
    st.lists(st.builds(str.__add__, st.sampled_from(".,"), digits), max_size=2),
)


@st.composite
def cuts_near(draw, token):
    """A cut at the token's own size, just beside it, or anywhere."""
    step = draw(st.sampled_from(["0", "1", "-1", "0.1", "-0.1", "0.0001", "-0.0001"]))
    return float(max((token_size(draw(st.just(token) | tokens)) or 0) + Decimal(step), 0))


@settings(max_examples=300)
@given(tokens.flatmap(lambda token: st.tuples(st.just(token), cuts_near(token))))
def test_a_number_is_on_the_side_of_a_cut_that_its_size_is(case):
    token, cut = case
    size = token_size(token)
    meant = {
        Range(low=cut): ge,
        Range(low=cut, without_low=True): gt,
        Range(high=cut, with_high=True): le,
        Range(cut, cut, with_high=True): eq,
    } | ({Range(high=cut): lt} if cut else {})
    for span, compare in meant.items():
        expected = size is not None and compare(size, Decimal(plain(cut)))
        assert bool(re.fullmatch(regex(span), token)) == expected
        assert Alphabet({span: 1}).passed(token) == expected
