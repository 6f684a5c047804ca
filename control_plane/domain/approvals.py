"""An approval is one action, once. These are its transitions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from control_plane.domain.decisions import ApprovalRef, Checkpoint, Reason, decide, denial
from control_plane.domain.delegation import Delegator
from control_plane.domain.model import JsonObject, Maybe, Record

ApprovalStatus = Literal["pending", "approved", "rejected", "used", "withdrawn", "expired"]


class Approval(Record):
    id: str
    tenant_id: str
    run_id: str
    agent: str
    user_or_event: str
    goal: str
    delegators: Maybe[list[Delegator]] = None
    """The runs above this one, from the root down."""
    root_goal: Maybe[str] = None
    """What was asked of the root. A child's own goal was written by a model."""
    boundary: Checkpoint
    subject: str
    description: Maybe[str] = None
    proposal: JsonObject
    """The exact action, with credentials masked."""
    reasons: list[Reason]
    """Why it was held. Approving lifts those that name this approval's role."""
    role: str
    action: str
    """A keyed digest of the unmasked arguments or content."""
    definition: str
    """A digest of the tool's definition when it was asked."""
    status: ApprovalStatus = "pending"
    requested_at: datetime
    expires_at: datetime
    decided_by: Maybe[str] = None
    decided_at: Maybe[datetime] = None
    decision_reason: Maybe[str] = None

    @property
    def ref(self) -> ApprovalRef:
        return ApprovalRef(id=self.id, role=self.role, expires_at=self.expires_at)

    @property
    def verdict(self) -> Reason:
        """The approver's decision, once there is one."""
        who, why = f"{self.decided_by} ({self.role})", self.decision_reason
        if self.status == "rejected":
            advice = "Do not propose it again in this run; tell the user, or try something else."
            message = (
                f'{who} rejected this: "{why}". {advice}' if why else f"{who} said no. {advice}"
            )
            return denial("approvals", "approval_rejected", message)
        message = f'{who} approved this: "{why}".' if why else f"{who} approved this."
        return Reason(policy="core.approvals", code="approved", effect="flag", message=message)

    @property
    def settles_at(self) -> datetime:
        """When it stopped waiting, or will. If it was withdrawn undecided: when it was asked."""
        undecided = self.requested_at if self.status == "withdrawn" else self.expires_at
        return self.decided_at or undecided

    def status_at(self, now: datetime) -> ApprovalStatus:
        lapsed = self.status in ("pending", "approved") and now >= self.expires_at
        return "expired" if lapsed else self.status

    def at(self, now: datetime) -> "Approval":
        return self.model_copy(update={"status": self.status_at(now)})

    def is_live(self, now: datetime) -> bool:
        return self.status_at(now) in ("pending", "approved")

    def lifts(self, escalation: Reason) -> bool:
        return escalation.role == self.role and any(
            (seen.policy, seen.code, seen.role) == (escalation.policy, escalation.code, self.role)
            for seen in self.reasons
        )


@dataclass(frozen=True)
class Settlement:
    """What the approvals of one action make of the reasons that were raised against it."""

    reasons: list[Reason]
    used: list[Approval] = field(default_factory=list)
    withdrawn: list[Approval] = field(default_factory=list)
    waiting: Approval | None = None
    """The open approval that an escalation waits for. If there is none, one must be opened."""


def settle(
    reasons: Sequence[Reason], approvals: Sequence[Approval], definition: str, now: datetime
) -> Settlement:
    rejections = [approval.verdict for approval in approvals if approval.status == "rejected"]
    if rejections or decide(reasons) == "deny":
        # No approval could lift this, so asking the model to wait for one would mislead it.
        return Settlement([*rejections, *(r for r in reasons if r.effect != "escalate")])

    live = [approval for approval in approvals if approval.is_live(now)]
    current = [approval for approval in live if approval.definition == definition]
    granted = [approval for approval in current if approval.status == "approved"]
    remaining = [_lifted(reason, granted) for reason in reasons]
    role = next_role(remaining)
    if role is None:
        used = [approval for approval in granted if any(map(approval.lifts, reasons))]
        return Settlement(remaining, used, withdrawn=[a for a in live if a not in used])

    waiting = next((a for a in current if a.status == "pending" and a.role == role), None)
    outdated = [a for a in live if a not in granted and a is not waiting]
    return Settlement(remaining, withdrawn=outdated, waiting=waiting)


def next_role(reasons: Sequence[Reason]) -> str | None:
    """Where several roles must approve, they are asked one at a time, in this order."""
    return next((reason.role for reason in reasons if reason.effect == "escalate"), None)


def _lifted(reason: Reason, granted: Sequence[Approval]) -> Reason:
    by = next((a for a in granted if reason.effect == "escalate" and a.lifts(reason)), None)
    return by.verdict.model_copy(update={"policy": reason.policy}) if by else reason
