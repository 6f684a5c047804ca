"""What can happen, as it is written down. These shapes are stored for ever: only add to them."""

from datetime import datetime
from decimal import Decimal
from typing import ClassVar, Literal

from control_plane.domain.approvals import Approval
from control_plane.domain.budgets import Charge, Overrun
from control_plane.domain.conversation import Said
from control_plane.domain.decisions import Check, Decision, Ending, Freshness, Outcome, Reason
from control_plane.domain.delegation import Delegation, Mandate
from control_plane.domain.grades import GradedCheck
from control_plane.domain.keys import Key
from control_plane.domain.manifest import Authority
from control_plane.domain.model import Json, JsonObject, Maybe, Record
from control_plane.domain.prompts import Release
from control_plane.domain.state import Run, RunKey, SecretMark, Seen, Setting
from control_plane.domain.step import ResultStatus, Speaker
from control_plane.domain.switches import Switch

PAYLOADS: dict[str, type["Payload"]] = {}


class Payload(Record):
    type: ClassVar[str]

    @property
    def said(self) -> list[Said]:
        """What it adds to the conversation."""
        return []

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: object) -> None:
        if "type" in vars(cls):
            PAYLOADS[cls.type] = cls


class RunStarted(Payload):
    type = "run.started"
    agent: str
    user: str
    user_digest: str
    setting: Setting
    delegation: Maybe[Delegation] = None
    disowned: Maybe[Reason] = None
    """Why the delegation that it named was refused."""
    seen: Maybe[Seen] = None
    """Its parent's, as are the marks."""
    secret_marks: Maybe[list[SecretMark]] = None

    def run(self, key: RunKey, at: datetime) -> Run:
        known = {name: value for name, value in self if value is not None}
        return Run(**key._asdict(), **known, started_at=at, updated_at=at)


class SeenBelow(Payload):
    """Runs below it have seen this, so it may have too."""

    type = "seen.below"
    seen: Seen


class RunChanged(Payload):
    type = "run.changed"
    setting: Setting


class MessagesReceived(Payload):
    type = "messages.received"
    messages: list[str]
    roles: Maybe[list[Speaker]] = None
    """Absent if all are the user's."""
    sensitive: bool = False
    remembered: Maybe[JsonObject] = None

    @property
    def said(self) -> list[Said]:
        roles = self.roles or ["user"] * len(self.messages)
        return [Said(role=r, content=text) for r, text in zip(roles, self.messages, strict=True)]


class ResultReported(Payload):
    type = "result.reported"
    call_id: str
    tool: str
    status: ResultStatus
    allowed_at: datetime
    output: Json = None
    sensitive: bool = False
    remembered: JsonObject = {}
    ignored: bool = False
    """The call already had its final result, which stands."""
    failure: Maybe[str] = None
    """For `failed`, a keyed digest of the output."""
    doubted: Maybe[bool] = None
    """It could be an earlier call's `failed` sent again, so it gives nothing back."""


class UsageReported(Payload):
    type = "usage.reported"
    tokens: int
    cost_usd: Decimal
    charges: list[Charge]


class PredictionMade(Payload):
    type = "prediction.made"
    name: str
    statement: str
    probability: Maybe[float] = None
    due: Maybe[datetime] = None
    model: Maybe[str] = None
    """The run's at the time, as is the prompt."""
    prompt_version: Maybe[str] = None

    @property
    def as_sent(self) -> JsonObject:
        return self.model_dump(mode="json", exclude={"model", "prompt_version"})


class Derived(Record):
    """What the server worked out about a proposal, beyond what its check shows."""

    action: Maybe[str] = None
    claim: Maybe[str] = None
    authority: Maybe[Authority] = None
    rollback: Maybe[str] = None
    trusted: Maybe[bool] = None
    trusted_fields: Maybe[list[str]] = None
    sensitive: Maybe[bool] = None
    entailment: Maybe[list[float | None]] = None
    """The model's score for each claim of an answer, so that a replay needs no model."""
    freshness: Maybe[Freshness] = None
    citation_required: Maybe[bool] = None
    confirms: Maybe[bool] = None
    """The call needs the user's yes, and an allow uses that up."""
    undoes: Maybe[bool] = None
    """Its tool is in another's `undoneBy`."""
    delegates: Maybe[Mandate] = None
    kept: Maybe[bool] = None
    """If the memory write is allowed, it can be recalled."""
    memory_key: Maybe[str] = None
    """A keyed digest of its owner and key. It outlasts erasure, so nothing older comes back."""


class ProposalChecked(Payload):
    type = "proposal.checked"
    step: int
    policy_version: str
    proposal: JsonObject
    """As it was sent, less what must not be stored."""
    check: Check
    derived: Derived
    charges: list[Charge] = []
    overruns: Maybe[list[Overrun]] = None
    """As Rego was told them. Absent if the core ruled without asking Rego."""
    names_call: bool = False
    """Its `callId` now stands for this call."""
    remembered: Maybe[JsonObject] = None
    """What the rules on messages kept of an allowed answer."""

    @property
    def said(self) -> list[Said]:
        is_answer = (self.check.boundary, self.check.decision) == ("final_answer", "allow")
        return [Said(role="assistant", content=self.proposal["text"])] if is_answer else []


class StepDecided(Payload):
    """Ends each step. The events since the one before it are that step."""

    type = "step.decided"
    step: int
    key_id: str
    policy_version: str
    decision: Decision
    reasons: list[Reason] = []
    atomic: bool = False
    resent: bool = False
    """It repeats a transmission that something now stops."""
    outcome: Maybe[Outcome] = None
    trace_id: Maybe[str] = None
    secret_marks: Maybe[list[SecretMark]] = None
    """Of the secrets that this step was the first to hold."""


class ApprovalRequested(Payload):
    type = "approval.requested"
    approval: Approval


class ApprovalEnded(Payload):
    type = "approval.ended"
    approval_id: str
    status: Literal["used", "withdrawn"]


class RunGraded(Payload):
    """It is no activity of the run, so it changes neither its status nor its age."""

    type = "run.graded"
    name: str
    value: bool | int | float
    call_id: Maybe[str] = None
    check: Maybe[GradedCheck] = None
    comment: Maybe[str] = None
    grader: str
    key_id: str
    own: bool
    """An `agent` key gave it."""

    @property
    def topic(self) -> tuple[str, int]:
        """Of the grades on one topic, one stands."""
        return self.name, self.check.seq if self.check else 0

    def displaces(self, earlier: "RunGraded | None") -> bool:
        """An agent cannot grade away what someone else said of it."""
        return earlier is None or earlier.own or not self.own


class Act(Payload):
    """Something that a person did, or a tripwire in their place. These make the audit log."""

    by: str
    key_id: Maybe[str] = None
    reason: str = ""


class ApprovalDecided(Act):
    type = "approval.decided"
    approval_id: str
    status: Literal["approved", "rejected"]


class RunClosed(Act):
    type = "run.closed"
    status: Ending


class Erasure(Act):
    stand_ins: dict[int, JsonObject]
    """For each payload that was erased, by `seq`: what is left of it without its content."""


class RunErased(Erasure):
    type = "run.erased"
    outcome: Outcome


class MemoryErased(Erasure):
    type = "memory.erased"
    memory_id: str


class SwitchSet(Act):
    type = "switch.set"
    switch: Switch


class SwitchTried(Act):
    """A circuit breaker let its trial call through."""

    type = "switch.tried"
    switch: Switch


class SwitchLifted(Act):
    type = "switch.lifted"
    switch: Switch


class KeyCreated(Act):
    type = "key.created"
    key: Key


class KeyRevoked(Act):
    type = "key.revoked"
    key: Key


class PolicyPublished(Act):
    type = "policy.published"
    version: str


class PolicyActivated(Act):
    type = "policy.activated"
    version: str
    previous: Maybe[str] = None
    rollback: bool = False


class PromptStored(Act):
    type = "prompt.stored"
    prompt: str
    version: str
    digest: str
    """Of its content, in full."""


class PromptActivated(Act):
    type = "prompt.activated"
    prompt: str
    release: Release
    rollback: bool = False


class DocumentStored(Act):
    type = "document.stored"
    source: str
    digest: str
    """Keyed, of its content and all that is stored beside it."""


class DocumentRemoved(Act):
    type = "document.removed"
    source: str
