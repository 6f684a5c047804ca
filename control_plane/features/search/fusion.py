"""One order from two, by reciprocal rank."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

_OFFSET = 2
_EVEN_SHARE = 0.25


def fuse(by_words: Sequence[tuple[T, float]], by_meaning: Sequence[T]) -> dict[T, float]:
    """Each list has the best first. A place by words counts for as much as the share of the query
    that they match: a name or an order number outweighs the model, and one stray word does not."""
    scores = defaultdict[T, float](float)
    for rank, (each, share) in enumerate(by_words):
        scores[each] += share / _EVEN_SHARE / (_OFFSET + rank)
    for rank, each in enumerate(by_meaning):
        scores[each] += 1 / (_OFFSET + rank)
    return scores
