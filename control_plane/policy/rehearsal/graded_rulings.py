"""What a candidate does to the rulings that someone has graded."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from control_plane.domain.decisions import Decision
from control_plane.domain.events import RunGraded
from control_plane.domain.grades import RULING
from control_plane.policy.rehearsal.history_page import History
from control_plane.policy.rehearsal.reports import Change, GradedChanges


@dataclass
class GradedRulings:
    _standing: dict[tuple[str, str, int, str | None], tuple[Decision, bool]] = field(
        default_factory=dict
    )
    """By tenant, run, step and call: what was decided, and whether that was right."""

    def add(self, page: History) -> None:
        for event in (each for each in page.events if each.type == RunGraded.type):
            run, grade = page.runs[event.run], RunGraded.model_validate_json(event.payload)
            if run.selected and grade.name == RULING and not grade.own and (check := grade.check):
                place = (run.tenant_id, run.run_id, check.step, check.call_id)
                self._standing[place] = (check.decision, bool(grade.value))

    def among(self, changes: Iterable[Change]) -> GradedChanges | None:
        mended = broken = 0
        for change in changes:
            place = (change.tenant_id, change.run_id, change.step, change.call_id)
            if graded := self._standing.get(place):
                before, after = _is_right(change.before, *graded), _is_right(change.after, *graded)
                mended += after and not before
                broken += before and not after
        wrong = sum(not was_right for _, was_right in self._standing.values())
        found = GradedChanges(
            rulings=len(self._standing), wrong=wrong, mended=mended, broken=broken
        )
        return found if found.rulings else None


def _is_right(decision: Decision, graded: Decision, was_right: bool) -> bool:
    """A wrong stop is mended only by an allow, and a wrong allow by any stop."""
    return decision == graded if was_right else (decision == "allow") != (graded == "allow")
