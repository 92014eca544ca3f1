import numpy as np
import pytest
from scipy.stats import beta

from clinrex.evaluation.intervals import share


@pytest.mark.parametrize(("right", "wrong"), [(20, 0), (0, 5), (8, 2), (900, 100)])
def test_a_share_of_independent_notes_gets_jeffreys_interval(right, wrong):
    value, low, high = share([True] * right + [False] * wrong)
    exact = beta.ppf([0.025, 0.975], right + 0.5, wrong + 0.5)
    assert (low, high) == pytest.approx((min(exact[0], value), max(exact[1], value)), abs=0.03)


def test_copies_within_a_group_do_not_narrow_the_interval():
    hits = np.repeat([True] * 15 + [False] * 5, 50)
    _, low, high = share(hits, np.repeat(np.arange(20), 50))
    assert high - low > 0.3 > 0.06 > share(hits).high - share(hits).low


def test_one_group_is_no_surer_than_independent_notes():
    hits = [True] * 30 + [False] * 10
    _, low, high = share(hits, np.zeros(40, int))
    assert high - low > 0.25


def test_intervals_cover_the_truth_when_patients_differ():
    random, groups = np.random.RandomState(0), np.repeat(np.arange(40), 8)
    samples = [random.rand(320) < random.beta(2, 0.5, 40)[groups] for _ in range(150)]
    covered = [low <= 0.8 <= high for _, low, high in (share(hits, groups) for hits in samples)]
    assert 0.9 <= np.mean(covered) < 1
