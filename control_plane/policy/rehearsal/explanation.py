"""Why each check of a run came out as it did."""

from control_plane.domain.decisions import Checkpoint, Decision, Reason
from control_plane.domain.model import JsonObject, Maybe, Record


class FiredRule(Reason):
    file: Maybe[str] = None
    """Absent for an invariant, which is not written in Rego."""
    line: Maybe[int] = None


class ExplainedCheck(Record):
    step: int
    boundary: Checkpoint
    subject: str
    call_id: Maybe[str] = None
    decision: Decision
    policy_version: str
    fired: list[FiredRule]
    input: Maybe[JsonObject] = None
    """What Rego saw, less what is never stored. Absent if Rego was not asked, or it is erased."""
