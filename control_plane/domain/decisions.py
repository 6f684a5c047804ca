"""Reasons, checks and the answer to a step, and how the first add up to the last."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from control_plane.domain.memory_policy import Privacy
from control_plane.domain.model import Maybe, Record
from control_plane.domain.switches import Switch
from control_plane.domain.text import clip

Decision = Literal["allow", "deny", "escalate"]
Stop = Literal["deny", "escalate"]
Effect = Literal[Stop, "flag"]
Checkpoint = Literal["retrieval", "tool", "memory", "final_answer"]
Boundary = Literal[Checkpoint, "message", "result"]
BOUNDARIES: tuple[Boundary, ...] = (
    "message",
    "retrieval",
    "tool",
    "result",
    "memory",
    "final_answer",
)
"""In the order in which a run meets them."""
Freshness = Literal["current", "stale", "unknown"]
Ending = Literal["completed", "refused", "policy_blocked", "evidence_missing", "failed"]
Status = Literal[Ending, "needs_approval", "running"]

HELD_BACK = "step_not_granted"
EVIDENCE_CODES = frozenset(
    {"citation_missing", "citation_not_in_context", "quote_not_found", "claim_unsupported"}
)


class Reason(Record):
    policy: str
    """The policy that gave it. A name that starts with `core.` is an invariant, not a policy."""
    code: str
    effect: Effect
    message: str
    """Written for the model: the rule, the value that broke it, and what would satisfy it."""
    role: Maybe[str] = None
    """Who can lift an escalation."""
    switch: Maybe[Switch] = None
    """The switch behind this reason. The operator's words stay out of `message`."""
    would_be: Maybe[Stop] = None
    """On a flag of an observed policy: its effect if the policy were enforced."""
    hint: Maybe[str] = None
    """For the operator, and not for the model: the setting that would rule otherwise."""

    def observed(self) -> "Reason":
        would_be = None if self.effect == "flag" else self.effect
        message = f"Observed, not enforced: {self.message}"
        return self.model_copy(update={"effect": "flag", "would_be": would_be, "message": message})


class Finding(Record):
    type: str
    start: int
    """In code points."""
    end: int


class Classification(Record):
    id: str
    kind: str
    privacy: Privacy
    findings: list[Finding]
    owner: str
    expires_at: datetime
    deletion_path: str
    """`DELETE` on this path erases what Esclusa holds of the write."""


class ApprovalRef(Record):
    id: str
    role: str
    expires_at: datetime


class Original(Record):
    """The call that a duplicate repeats."""

    run_id: str
    call_id: str
    result: Literal["pending", "unknown", "success", "failed"]


class Check(Record):
    """The ruling on one proposal. It binds on its own, whatever the others say."""

    boundary: Checkpoint
    subject: str
    """The source, the tool, the memory's kind, or `answer`."""
    call_id: Maybe[str] = None
    operation: Maybe[str] = None
    delegates_to: Maybe[str] = None
    """On a call to a tool that delegates: the agent that gets the work if it is allowed."""
    decision: Decision
    reasons: list[Reason]
    approval: Maybe[ApprovalRef] = None
    """The approval that an escalation waits for, or that an allow used up."""
    original: Maybe[Original] = None
    classification: Maybe[Classification] = None
    content: Maybe[str] = None
    """Set when a memory write was redacted. Store this, and not what was sent."""

    @property
    def objections(self) -> list[Reason]:
        return [reason for reason in self.reasons if reason.effect != "flag"]

    def has(self, *codes: str) -> bool:
        return any(reason.code in codes for reason in self.objections)


class Evaluation(Record):
    """The answer to `POST /evaluate`. It is durable before it is sent."""

    run_id: str
    decision: Decision
    """Deny beats escalate beats allow, over the checks."""
    status: Status
    state_version: str
    policy_version: str
    checks: list[Check]
    reasons: list[Reason] = []
    """Faults of the whole step, and flags raised by its messages and results."""
    replayed: bool = False
    """This repeats an earlier reply, found by the `Idempotency-Key` header."""

    @property
    def all_reasons(self) -> list[Reason]:
        return [*self.reasons, *(reason for check in self.checks for reason in check.reasons)]


def denial(invariant: str, code: str, message: str) -> Reason:
    return Reason(policy=f"core.{invariant}", code=code, effect="deny", message=message)


def stopped_by(switch: Switch) -> Reason:
    message = (
        f"The {switch.kind} {switch.name} is switched off, so this is blocked. "
        "Do not retry or work around it; tell the user that it is unavailable for now."
    )
    return denial("switches", "kill_switch", message).model_copy(update={"switch": switch})


def decide(reasons: Iterable[Reason]) -> Decision:
    effects = {reason.effect for reason in reasons}
    return "deny" if "deny" in effects else "escalate" if "escalate" in effects else "allow"


def would_stop(reasons: Sequence[Reason]) -> list[Reason]:
    """The observed findings that would change the decision. They all have one `would_be`."""
    for stop in ("deny", "escalate"):
        if any(reason.effect == stop for reason in reasons):
            break
        if found := [reason for reason in reasons if reason.would_be == stop]:
            return found
    return []


def summarise(checks: Sequence[Check], reasons: Sequence[Reason]) -> Decision:
    """What `atomic` held back is passed over in favour of its cause, but never makes an allow."""
    every = [*reasons, *(reason for check in checks for reason in check.reasons)]
    causes = decide(reason for reason in every if reason.code != HELD_BACK)
    return decide(every) if causes == "allow" else causes


class Outcome(Record):
    """Where a step leaves its run, open approvals aside."""

    status: Status
    reason: str


RUNNING = Outcome(status="running", reason="The run has not stopped.")


def outcome_of(checks: Sequence[Check], reasons: Sequence[Reason], refusal: bool) -> Outcome | None:
    """`None` for a step that only observed, which leaves the run as it was."""
    if fault := next((reason for reason in reasons if reason.effect == "deny"), None):
        return Outcome(status="policy_blocked", reason=_in_words("The step", fault))
    if not checks:
        return None
    if (answer := checks[-1]).boundary == "final_answer":
        if answer.decision == "allow" and refusal:
            return Outcome(status="refused", reason="The agent declined to answer.")
        if answer.decision == "allow":
            return Outcome(status="completed", reason="The final answer was allowed.")
        if lacking := [reason for reason in answer.objections if reason.code in EVIDENCE_CODES]:
            return Outcome(status="evidence_missing", reason=_in_words("The answer", lacking[0]))
    filtering = any(c.boundary == "retrieval" and c.decision == "allow" for c in checks)
    for check in checks:
        filtered = filtering and check.boundary == "retrieval"
        if check.decision == "deny" and not filtered and not check.has(HELD_BACK):
            reason = _in_words(clip(check.subject), check.objections[0])
            return Outcome(status="policy_blocked", reason=reason)
    return RUNNING


def _in_words(what: str, reason: Reason) -> str:
    return f"{what} was denied by {reason.policy} ({reason.code}): {reason.message}"
