"""A comparison in words."""

from control_plane.domain.words import number
from control_plane.features.compare.inference import FEWEST_TO_AGREE
from control_plane.features.compare.model import Comparison, Difference, Interval

_VERDICTS = {
    "worse": "is worse than {}, beyond chance",
    "better": "is better than {}, beyond chance",
    "within_chance": "differs from {} by no more than chance would",
    "too_few": "may or may not differ from {}: there are too few graded runs to tell",
}


def verdict_of(found: Difference) -> list[str]:
    """The verdict, and then what it rests on."""
    said = [f"{found.candidate} {_VERDICTS[found.verdict].format(found.baseline)}."]
    if found.estimate is not None and found.interval:
        interval = range_of(found.interval)
        said.append(
            f"The difference is {number(found.estimate)}, with a 95% interval of {interval}."
        )
    if found.verdict == "too_few":
        said.append(f"Grade at least {FEWEST_TO_AGREE} runs of each.")
    return said


def design_of(comparison: Comparison) -> str:
    if comparison.randomized:
        return "A rollout split these runs at random."
    return "These groups were not split at random, so something else may explain a difference."


def range_of(interval: Interval) -> str:
    return " to ".join(map(number, interval))
