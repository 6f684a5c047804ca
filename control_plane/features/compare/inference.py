"""95% intervals for a mean, and for the difference of two.

Shares of true and false get Wilson's score interval, and their difference Newcombe's hybrid score
interval. Other numbers get Student's t interval, and their difference Welch's.
"""

import math
from statistics import NormalDist

from control_plane.features.compare.model import Interval, Sample, Verdict

FEWEST_TO_DIFFER = 10
"""Below this many graded runs in a group, the intervals are not to be trusted."""
FEWEST_TO_AGREE = 30
"""Below this many, finding no difference says too little to be called a result."""

_Z = NormalDist().inv_cdf(0.975)
_T_OF_FEW = {1: 12.7062, 2: 4.3027}


def interval_of(sample: Sample) -> Interval | None:
    """One number alone says nothing of its spread."""
    if sample.is_binary:
        return _wilson(sample)
    if sample.size < 2:
        return None
    margin = _t(sample.size - 1) * math.sqrt(sample.variance / sample.size)
    return sample.mean - margin, sample.mean + margin


def difference(baseline: Sample, candidate: Sample) -> Interval | None:
    """Of the candidate's mean less the baseline's, unless there are too few to say."""
    if min(baseline.size, candidate.size) < FEWEST_TO_DIFFER:
        return None
    estimate = candidate.mean - baseline.mean
    if baseline.is_binary and candidate.is_binary:
        (old_low, old_high), (new_low, new_high) = _wilson(baseline), _wilson(candidate)
        below = math.hypot(candidate.mean - new_low, old_high - baseline.mean)
        above = math.hypot(new_high - candidate.mean, baseline.mean - old_low)
        return estimate - below, estimate + above
    if not (squared := sum(each.variance / each.size for each in (baseline, candidate))):
        return estimate, estimate
    parts = ((each.variance / each.size / squared, each.size) for each in (baseline, candidate))
    freedom = 1 / sum(part**2 / (size - 1) for part, size in parts)
    margin = _t(freedom) * math.sqrt(squared)
    return estimate - margin, estimate + margin


def verdict_on(baseline: Sample, candidate: Sample, lower_is_better: bool = False) -> Verdict:
    if (interval := difference(baseline, candidate)) is None:
        return "too_few"
    low, high = interval
    if low <= 0 <= high:
        return (
            "too_few" if min(baseline.size, candidate.size) < FEWEST_TO_AGREE else "within_chance"
        )
    return "better" if (high < 0) == lower_is_better else "worse"


def _wilson(sample: Sample) -> Interval:
    share, pull = sample.mean, _Z**2 / sample.size
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (centre - margin if share > 0 else 0.0), (centre + margin if share < 1 else 1.0)


def _t(freedom: float) -> float:
    """The 97.5th percentile of Student's t, by formula 26.7.5 of Abramowitz and Stegun.

    From 3 degrees of freedom on it is within 0.2%, which spares the gateway SciPy.
    """
    z = _Z
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    if freedom < 3:
        return _T_OF_FEW[round(freedom)]
    return sum(term / freedom**power for power, term in enumerate(terms))
