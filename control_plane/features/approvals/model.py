"""What is asked of approvals, and what an approver is shown."""

from typing import Literal

from control_plane.domain.approvals import Approval, ApprovalStatus
from control_plane.domain.model import Maybe, Record, Written
from control_plane.domain.paging import Paging
from control_plane.domain.text import Name, Text
from control_plane.domain.times import Instant


class ApprovalFilter(Paging):
    status: ApprovalStatus | None = None
    run_id: Name | None = None
    role: Name | None = None
    settled: Literal["any", "decided"] | None = None
    """Those that no longer wait, or that a person decided, the most recently settled first."""
    since: Instant | None = None
    """Asked for at or after this time."""
    until: Instant | None = None


class ApprovalDecision(Written):
    decision: Literal["approve", "reject"]
    reason: Text = ""
    """A rejection's reason is passed on to the model."""


class Excerpt(Record):
    source: str
    tool: Maybe[str] = None
    """The tool whose output this is."""
    trusted: bool
    text: str


class ApprovalDetail(Approval):
    evidence: list[Excerpt]
    """The latest that entered the run: the user's messages, sources and tools' outputs."""
