"""A step whose decision is committed, as telemetry sees it."""

from collections.abc import Iterable
from dataclasses import dataclass

from control_plane.adapters.telemetry.timing import Lap, TimedJournal
from control_plane.domain.decisions import Evaluation, Reason
from control_plane.domain.events import MessagesReceived, ProposalChecked
from control_plane.domain.manifest import Manifest
from control_plane.domain.state import Run


@dataclass(frozen=True)
class Decided:
    evaluation: Evaluation
    journal: TimedJournal
    manifest: Manifest

    @property
    def run(self) -> Run:
        return self.journal.run

    @property
    def rulings(self) -> list[Lap[ProposalChecked]]:
        """Those that were recorded. A reply that is only repeated has none."""
        return self.journal.rulings(len(self.evaluation.checks))

    @property
    def reasons(self) -> list[Reason]:
        of_checks = (reason for check in self.evaluation.checks for reason in check.reasons)
        return [*self.evaluation.reasons, *of_checks]

    @property
    def messages(self) -> list[str]:
        bodies = (lap.body for lap in self.journal.laps)
        return next((body.messages for body in bodies if isinstance(body, MessagesReceived)), [])


def codes_against(reasons: Iterable[Reason]) -> list[str]:
    return sorted({reason.code for reason in reasons if reason.effect != "flag"})
