"""A step whose decision is committed, as telemetry sees it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from control_plane.adapters.telemetry.timing import Lap, TimedJournal
from control_plane.domain.decisions import Evaluation, Reason
from control_plane.domain.events import ProposalChecked
from control_plane.domain.manifest import Manifest
from control_plane.domain.state import Run


@dataclass(frozen=True)
class Decided:
    """Plain data, since it may come from another process."""

    evaluation: Evaluation
    run: Run
    rulings: list[Lap[ProposalChecked]]
    """Those that were recorded. A reply that is only repeated has none."""
    messages: list[str]
    declared_tools: set[str]
    rule_seconds: float
    """What its slowest question took the rules."""

    @classmethod
    def of(
        cls, reply: Evaluation, journal: TimedJournal, manifest: Manifest, seconds: float
    ) -> Self:
        bodies = (lap.body for lap in journal.laps)
        messages = [said.content for body in bodies for said in body.said if said.role == "user"]
        tools = {check.subject for check in reply.checks if check.subject in manifest.tools}
        return cls(reply, journal.run, journal.rulings(len(reply.checks)), messages, tools, seconds)

    @property
    def reasons(self) -> list[Reason]:
        return self.evaluation.all_reasons


def codes_against(reasons: Iterable[Reason]) -> list[str]:
    return sorted({reason.code for reason in reasons if reason.effect != "flag"})
