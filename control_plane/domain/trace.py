"""The ReferenceRunTrace: what a run's events say, arranged for someone who must explain it."""

from datetime import datetime
from typing import Literal

from control_plane.domain.approvals import Approval
from control_plane.domain.conversation import Said
from control_plane.domain.decisions import (
    Checkpoint,
    Classification,
    Decision,
    Freshness,
    Original,
    Reason,
    Status,
)
from control_plane.domain.delegation import Delegator
from control_plane.domain.grades import PredictionStatus
from control_plane.domain.manifest import Authority, Route
from control_plane.domain.model import Json, Maybe, Record
from control_plane.domain.switches import CallRef

IN_A_RUN_BELOW = "In the run "
"""How a line of `rollbackPath` begins if its write was not the run's own."""


class ContextEntry(Record):
    step: int
    source: str
    access_decision: Literal["allow", "deny"]
    freshness: Freshness
    citation_required: bool


class ModelDecision(Record):
    step: int
    proposal: str
    accepted_by: Literal["schema", "policy", "human", "runtime"]
    """Who ruled. `runtime` is the gateway's own invariants: identity, switches, duplicates."""
    accepted: bool


class PolicyCheck(Record):
    step: int
    at: datetime
    boundary: Literal[Checkpoint, "approval"]
    subject: str
    call_id: Maybe[str] = None
    approval_id: Maybe[str] = None
    decision: Decision
    policy_version: str
    reasons: list[Reason]
    classification: Maybe[Classification] = None


class TracedCall(Record):
    step: int
    call_id: str
    name: str
    operation: Maybe[str] = None
    authority: Authority
    arguments: Json
    idempotency_key: Maybe[str] = None
    decision: Decision
    result: Literal["success", "failed", "denied", "pending"]
    """`pending` until it is known, which includes a call reported as `unknown`."""
    reported: Maybe[Literal["unknown"]] = None
    """Set while the last word from the runtime is that it does not know the result."""
    output: Maybe[Json] = None
    original: Maybe[Original] = None
    rollback: Maybe[str] = None

    @property
    def standing(self) -> str:
        return self.reported or self.result


class TracedMemory(Classification):
    step: int
    decision: Decision
    content: str
    key: Maybe[str] = None
    data: Maybe[Json] = None


class TracedAnswer(Record):
    step: int
    decision: Decision
    text: str
    citations: list[Json]


class TracedStep(Record):
    step: int
    at: datetime
    decision: Decision
    policy_version: str
    key_id: str
    messages: list[Said] = []
    user_messages: list[str]
    """The user's among `messages`."""
    reasons: list[Reason]
    """Faults of the whole step, and flags raised by its messages and results."""
    trace_id: Maybe[str] = None


class TracedGrade(Record):
    name: str
    value: bool | int | float
    call_id: Maybe[str] = None
    step: Maybe[int] = None
    """That of the check which is graded."""
    comment: Maybe[str] = None
    grader: str
    """The name of the key."""
    own: bool
    """An `agent` key gave it."""
    at: datetime
    stands: bool
    """No later grade has taken its place."""


class TracedPrediction(Record):
    name: str
    statement: str
    probability: Maybe[float] = None
    due: Maybe[datetime] = None
    model: Maybe[str] = None
    prompt_version: Maybe[str] = None
    at: datetime
    status: PredictionStatus
    outcome: Maybe[bool] = None
    own: Maybe[bool] = None
    """The outcome is from an `agent` key's grade."""


class ChildRun(Record):
    run_id: str
    agent: str
    call_id: str
    """The call that delegated to it."""
    final_status: Status
    children: list["ChildRun"]


class RunSummary(Record):
    run_id: str
    tenant_id: str
    agent: str
    user_or_event: str
    roles: list[str]
    goal: str
    route: Route
    model: Maybe[str] = None
    prompt_version: Maybe[str] = None
    parent_run_id: Maybe[str] = None
    delegated_by: Maybe[CallRef] = None
    started_at: datetime
    updated_at: datetime
    state_version: str
    final_status: Status
    stop_reason: str
    closed: bool
    erased_at: Maybe[datetime] = None
    counters: dict[str, int | float]
    """In a listing, the run's own. In a trace, with those of the runs below it."""


class ReferenceRunTrace(RunSummary):
    steps: list[TracedStep]
    context: list[ContextEntry]
    model_decisions: list[ModelDecision]
    policy_checks: list[PolicyCheck]
    tool_calls: list[TracedCall]
    memory_writes: list[TracedMemory]
    answers: list[TracedAnswer]
    approvals: list[Approval]
    grades: list[TracedGrade] = []
    predictions: list[TracedPrediction] = []
    delegators: Maybe[list[Delegator]] = None
    """The runs above it, from the root down."""
    children: list[ChildRun] = []
    rollback_path: Maybe[str] = None
    """How to undo the writes that were allowed, here and below, and the switch that stops them."""
