"""Decisions over time, laid out for an SVG whose width is the page's."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from control_plane.features.stats.model import Decisions, Stats

_INTERVALS = {
    "minute": (timedelta(minutes=1), "%H:%M"),
    "hour": (timedelta(hours=1), "%H:%M"),
    "day": (timedelta(days=1), "%b %d"),
}
_LABELS = 5
_A_MIDNIGHT = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Veto:
    counts: Decisions
    until: datetime
    label: str

    @property
    def total(self) -> int:
        return self.counts.allow + self.counts.deny + self.counts.escalate


@dataclass(frozen=True)
class Chart:
    bars: list[Veto]
    top: int
    """Where the scale ends: a round number, whose half is whole too."""


def chart_of(stats: Stats) -> Chart:
    """Statistics leave out quiet intervals. A chart must show them."""
    length, style = _INTERVALS[stats.interval]
    if stats.interval == "hour" and stats.until - stats.since > timedelta(days=2):
        style = "%b %d"
    first = stats.since - (stats.since - _A_MIDNIGHT) % length
    starts = [first + n * length for n in range(math.ceil((stats.until - first) / length))]
    counted, every = {each.at: each for each in stats.decisions}, math.ceil(len(starts) / _LABELS)
    bars = [
        Veto(
            counts=counted.get(at, Decisions(at=at)),
            until=at + length,
            label=f"{at:{style}}" if n % every == every // 2 else "",
        )
        for n, at in enumerate(starts)
    ]
    return Chart(bars, _round_up(max(bar.total for bar in bars)))


def _round_up(highest: int) -> int:
    unit: int = 10 ** max(len(str(highest)) - 2, 0)
    steps = (2, 4, 6, 8, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100)
    return next(step * unit for step in steps if step * unit >= highest)
