"""One order from two, by reciprocal rank."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

_OFFSET = 2
_AS_GOOD_AS_THE_MODEL = 1.5
"""Rare words. A single one in common with a query is often chance."""


def fuse(by_words: Sequence[tuple[T, float]], by_meaning: Sequence[T]) -> dict[T, float]:
    """Each has the best first. A place by words is weighed by how many rare words match."""
    scores = defaultdict[T, float](float)
    for rank, (each, rare_words) in enumerate(by_words):
        scores[each] += rare_words / _AS_GOOD_AS_THE_MODEL / (_OFFSET + rank)
    for rank, each in enumerate(by_meaning):
        scores[each] += 1 / (_OFFSET + rank)
    return scores
