"""What a gateway answers. A newer one may add fields, which are skipped, and values, so each
choice is plain text. Only the decision `allow` allows."""

from datetime import datetime

from pydantic import (
    BaseModel,
    ConfigDict,
    SerializerFunctionWrapHandler,
    StrictBool,
    model_serializer,
)
from pydantic.alias_generators import to_camel

from esclusa.shapes import Json, JsonObject


class Reply(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, serialize_by_alias=True, frozen=True
    )

    def to_json(self) -> JsonObject:
        return self.model_dump(mode="json", by_alias=True)  # pydantic before 2.11 must be told

    @model_serializer(mode="wrap")
    def _without_absent_fields(self, write: SerializerFunctionWrapHandler) -> Json:
        return {name: value for name, value in write(self).items() if value is not None}


class CallRef(Reply):
    run_id: str
    call_id: str


class Trip(Reply):
    tripwire: str
    run_id: str
    next_trial_at: datetime | None = None
    trial: CallRef | None = None


class Switch(Reply):
    kind: str
    name: str
    tenant_id: str | None = None
    mode: str | None = None
    reason: str
    set_by: str
    set_at: datetime
    expires_at: datetime | None = None
    tripped: Trip | None = None


class Reason(Reply):
    policy: str
    code: str
    effect: str
    message: str
    role: str | None = None
    switch: Switch | None = None
    would_be: str | None = None
    hint: str | None = None
    """For the operator, and not for the model."""


class Finding(Reply):
    type: str
    start: int
    end: int


class Classification(Reply):
    id: str
    kind: str
    privacy: str
    findings: list[Finding]
    owner: str
    expires_at: datetime
    deletion_path: str


class ApprovalRef(Reply):
    id: str
    role: str
    expires_at: datetime


class Original(CallRef):
    """The call that a duplicate repeats."""

    result: str


class Check(Reply):
    """The ruling on one proposal: `allow`, `deny` or `escalate`. It binds on its own."""

    boundary: str
    subject: str
    call_id: str | None = None
    operation: str | None = None
    delegates_to: str | None = None
    decision: str
    reasons: list[Reason]
    approval: ApprovalRef | None = None
    original: Original | None = None
    classification: Classification | None = None
    content: str | None = None
    """Set when a memory write was redacted. Store this, and not what was sent."""

    @property
    def objections(self) -> list[Reason]:
        return [reason for reason in self.reasons if reason.effect != "flag"]

    def has(self, *codes: str) -> bool:
        return any(reason.code in codes for reason in self.objections)


class Evaluation(Reply):
    run_id: str
    decision: str
    status: str
    state_version: str
    policy_version: str
    checks: list[Check]
    reasons: list[Reason] = []
    replayed: bool = False


class Passage(Reply):
    """It is evidence of the run already, so an answer can cite its `source`."""

    source: str
    content: str
    score: float
    updated_at: datetime
    metadata: JsonObject


class Memory(Passage):
    id: str
    kind: str
    key: str | None = None
    data: Json = None
    trusted: bool


class Findings(Evaluation):
    passages: list[Passage]


class GrantedTool(Reply):
    name: str
    description: str | None = None
    input_schema: JsonObject | StrictBool
    output_schema: JsonObject | None = None
    authority: str
    operations: dict[str, str] = {}


class GrantedSource(Reply):
    name: str
    shared: bool


class Prompt(Reply):
    name: str
    version: str
    prompt_version: str
    content: str | list[JsonObject]
    """Text, or a list of messages."""


class ListedAgent(Reply):
    name: str
    description: str | None = None
    skills: list[str] = []
