"""When each event of a step was recorded. The checkpoints are pure, so their journal is timed."""

import time
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from control_plane.domain.events import Payload, ProposalChecked
from control_plane.domain.journal import Journal

P = TypeVar("P", bound=Payload, covariant=True)


class Lap(NamedTuple, Generic[P]):
    """An event, and the time since the one before it, in nanoseconds of the Unix epoch."""

    body: P
    start: int
    end: int


@dataclass(frozen=True)
class TimedJournal(Journal):
    opened: int = field(default_factory=time.time_ns)
    laps: list[Lap[Payload]] = field(default_factory=list)
    """A rehearsal adds to the same list."""

    def record(self, body: Payload) -> None:
        super().record(body)
        start = self.laps[-1].end if self.laps else self.opened
        self.laps.append(Lap(body, start, time.time_ns()))

    def rulings(self, proposals: int) -> list[Lap[ProposalChecked]]:
        """An atomic step records each twice: the rehearsal takes the time, the second one binds."""
        laps = [Lap(b, start, end) for b, start, end in self.laps if isinstance(b, ProposalChecked)]
        pairs = zip(laps[:proposals], laps[-proposals:], strict=True)
        return [Lap(binding.body, first.start, first.end) for first, binding in pairs]
