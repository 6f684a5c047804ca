"""The expected intervals are from SciPy 1.17 and statsmodels."""

import random
import statistics

import pytest

from control_plane.features.compare.inference import difference, interval_of, verdict_on
from control_plane.features.compare.model import Sample


def share(passed, size):
    return Sample(size, passed / size, passed * (size - passed) / size / (size - 1), True)


def sample(values):
    return Sample(len(values), statistics.fmean(values), statistics.variance(values), False)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (interval_of(share(81, 263)), (0.25529, 0.36621)),
        (interval_of(share(0, 20)), (0, 0.16113)),
        (difference(share(48, 80), share(56, 70)), (0.05243, 0.33387)),
        (interval_of(sample(range(1, 6))), (1.03676, 4.96324)),
        (difference(sample(range(10)), sample(range(0, 50, 2))), (13.16372, 25.83628)),
    ],
)
def test_intervals_agree_with_a_statistics_library(found, expected):
    assert found == pytest.approx(expected, abs=1e-3)


def failures_in_a_thousand(baseline, candidate):
    return sum(verdict_on(baseline(), candidate()) == "worse" for _ in range(1000))


def test_the_gate_seldom_fails_an_equal_and_seldom_passes_a_worse_candidate():
    chance = random.Random(18)

    def passing(rate):
        return lambda: share(sum(chance.random() < rate for _ in range(200)), 200)

    def scores():
        return sample([chance.expovariate(1) for _ in range(12)])

    assert failures_in_a_thousand(passing(0.8), passing(0.8)) <= 60
    assert failures_in_a_thousand(scores, scores) <= 60
    assert failures_in_a_thousand(passing(0.8), passing(0.6)) >= 900


@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict"),
    [
        (share(9, 9), share(0, 9), "too_few"),
        (share(10, 10), share(0, 10), "worse"),
        (share(0, 10), share(10, 10), "better"),
        (share(25, 29), share(22, 29), "too_few"),
        (share(30, 30), share(30, 30), "within_chance"),
        (sample([5] * 30), sample([5] * 30), "within_chance"),
        (sample([5] * 30), sample([4] * 30), "worse"),
    ],
)
def test_a_verdict_says_no_more_than_the_runs_show(baseline, candidate, verdict):
    assert verdict_on(baseline, candidate) == verdict


def test_more_of_a_bad_thing_is_worse():
    assert verdict_on(share(0, 10), share(10, 10), lower_is_better=True) == "worse"
