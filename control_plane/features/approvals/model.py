"""What is asked of approvals, and what an approver is shown."""

from typing import Literal

from control_plane.domain.approvals import Approval, ApprovalStatus
from control_plane.domain.model import Record, Written
from control_plane.domain.paging import Paging
from control_plane.domain.text import Name, Text


class ApprovalFilter(Paging):
    status: ApprovalStatus | None = None
    run_id: Name | None = None
    role: Name | None = None


class ApprovalDecision(Written):
    decision: Literal["approve", "reject"]
    reason: Text = ""
    """A rejection's reason is passed on to the model."""


class Excerpt(Record):
    source: str
    trusted: bool
    text: str


class ApprovalDetail(Approval):
    evidence: list[Excerpt]
    """The latest that entered the run: the user's messages, sources and tools' outputs."""
