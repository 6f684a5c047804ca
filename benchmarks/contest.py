"""Measuring servers side by side. They take short turns, so that they meet the same noise."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import psutil

from benchmarks.load import Load, Target, load

CONNECTIONS = 32
TURN_SECONDS = 3
SETTLING_SECONDS = 1.5
"""What a server does behind its answers is counted as its own, and not left to slow the next."""


class Plan(NamedTuple):
    """The bounds of `load` for each phase. The last two are for one turn."""

    turns: int
    warm_up: dict
    busy: dict
    alone: dict

    @classmethod
    def timed(cls, seconds: float, warm_up: int) -> "Plan":
        turns = max(1, round(seconds / TURN_SECONDS))
        return cls(turns, {"requests": warm_up}, {"seconds": seconds / turns}, {"seconds": 0.4})


@dataclass
class Contender:
    target: Target
    pids: list[int]
    round_trips: Callable[[], int] | None = None
    busy: Load = field(default_factory=Load)
    alone: Load = field(default_factory=Load)
    answered: int = 0
    busy_processor_seconds: float = 0
    trips_alone: int = 0
    megabytes: float = 0

    def send(self, connections: int, bounds: dict) -> Load:
        done = load(self.target, connections=connections, **bounds)
        assert done.as_expected == done.statuses.total(), (done.as_expected, done.statuses)
        self.answered += done.as_expected
        return done

    def take_turn(self, plan: Plan) -> None:
        before = self._processor_seconds()
        self.busy.add(self.send(CONNECTIONS, plan.busy))
        time.sleep(SETTLING_SECONDS)
        self.busy_processor_seconds += self._processor_seconds() - before
        trips = self.round_trips or int
        before = trips()
        self.alone.add(self.send(1, plan.alone))
        self.trips_alone += trips() - before
        self.megabytes = sum(each.memory_info().rss for each in self._processes()) / 2**20

    def _processes(self) -> list[psutil.Process]:
        servers = [psutil.Process(pid) for pid in self.pids]
        return [each for server in servers for each in (server, *server.children(recursive=True))]

    def _processor_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in self._processes())


def contest(contenders: list[Contender], plan: Plan) -> None:
    for contender in contenders:
        contender.send(CONNECTIONS, plan.warm_up)
        time.sleep(SETTLING_SECONDS)
    for _ in range(plan.turns):
        for contender in contenders:
            contender.take_turn(plan)
