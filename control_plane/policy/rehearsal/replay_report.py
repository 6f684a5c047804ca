"""What replaying recorded runs under another policy found."""

from control_plane.domain.decisions import Checkpoint, Decision, Reason
from control_plane.domain.model import Maybe, Record


class Change(Record):
    tenant_id: str
    run_id: str
    step: int
    boundary: Checkpoint
    subject: str
    call_id: Maybe[str] = None
    before: Decision
    after: Decision
    policy: str
    """The policy and code that now object, or else those that no longer do."""
    code: str
    reasons: list[Reason]
    """Under the candidate."""


class ReplayReport(Record):
    replayed: int
    changed: list[Change]
    not_replayable: int
    not_replayable_because: dict[str, int]
