"""The line that intervals are drawn along."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from control_plane.features.compare.model import Difference, Group


class Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def of_groups(cls, groups: Iterable[Group]) -> Self:
        """Shares get the whole of 0 to 1, so that a small gap does not look large."""
        ends = [end for g in groups if g.mean is not None for end in g.interval or (g.mean, g.mean)]
        low, high = min(ends, default=0), max(ends, default=1)
        if low >= 0 and high <= 1:
            return cls(0, 1)
        return cls(low, high) if low < high else cls(low - 1, high + 1)

    @classmethod
    def of_difference(cls, difference: Difference) -> Self:
        """No difference is in the middle."""
        reach = max(map(abs, difference.interval or (0,))) or 1
        return cls(-reach, reach)

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)
