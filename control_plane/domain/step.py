"""The body of `POST /evaluate`: one step of a run, with its observations and proposals."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictBool, StrictInt

from control_plane.domain.manifest import Roles, Route
from control_plane.domain.memory_policy import Privacy
from control_plane.domain.model import Json, JsonObject, Maybe, Written
from control_plane.domain.text import CallId, Name, Text
from control_plane.domain.times import Instant

ResultStatus = Literal["success", "failed", "unknown"]
Speaker = Literal["user", "assistant"]

USER_SOURCE = "user"
OUTPUT_PREFIX = "tool:"


def _addressable(run_id: str) -> str:
    if run_id in (".", ".."):
        raise ValueError("a URL cannot address this id; choose another")
    return run_id


class DelegatedBy(Written):
    run_id: Name
    call_id: Annotated[CallId, Field(min_length=1)]


class Message(Written):
    role: Speaker
    content: Text


class ToolResult(Written):
    call_id: Annotated[CallId, Field(min_length=1)]
    status: ResultStatus
    """`failed` means certainly no effect. A time-out is `unknown`."""
    output: Json = None


class Usage(Written):
    """What the model used since the last report."""

    tokens: Annotated[StrictInt, Field(ge=0, le=10**12)] = 0
    cost_usd: Annotated[Decimal, Field(ge=0, le=10**9, decimal_places=30)] = Decimal(0)


class Prediction(Written):
    """What the agent expects, said before the outcome is known. It can never be changed."""

    name: Name
    """Unique within the run. A boolean grade of this name settles it."""
    statement: Annotated[Text, Field(min_length=1, max_length=2000)]
    probability: Annotated[float, Field(ge=0, le=1, strict=True)] | None = None
    """That the statement comes true. Without it, the prediction is not scored."""
    due: Instant | None = None
    """When the outcome should be known."""


class Retrieval(Written):
    source: Text
    tenant_id: Maybe[Name] = None
    """The tenant that the document belongs to."""
    updated_at: Maybe[Instant] = None
    content: Maybe[Text] = None
    """Leave it out to ask before a fetch. Only content sent here can be quoted later."""
    roles: Maybe[Roles] = None
    """The run needs one of these, as well as one of its source's."""
    metadata: Maybe[JsonObject] = None
    """For your own rules."""


class ToolCall(Written):
    call_id: Maybe[CallId] = None
    """Names the call until its result is in. Generated if absent or empty."""
    name: Text
    arguments: Json = Field(default_factory=dict)
    """An object, or the JSON string that model APIs return."""
    idempotency_key: Maybe[Name] = None
    """Names one write across all of the tenant's runs."""


class MemoryWrite(Written):
    content: Text
    kind: Name = "note"
    privacy: Maybe[Privacy] = None
    """What the caller takes it to be. The server only ever raises it, as it does `kind`."""
    sources: Annotated[list[Text], Field(max_length=1000)] = []
    """What it rests on: `user`, an admitted source, or `tool:<callId>`."""
    consent: StrictBool = False
    """The user agreed to this being kept."""
    key: Maybe[Name] = None
    """A newer memory of the same owner with this key supersedes this one."""
    data: Maybe[Json] = None
    """Checked against the schema of its kind, if the manifest has one."""


class Citation(Written):
    source: Text
    """An admitted source, or `tool:<callId>` of a successful call."""
    quote: Maybe[Text] = None
    claim: Maybe[Text] = None


class FinalAnswer(Written):
    text: Text
    citations: Annotated[list[Citation], Field(max_length=1000)] = []
    refusal: StrictBool = False


class RunFields(Written):
    """Which run a request belongs to, and what it says of that run."""

    run_id: Annotated[Name, AfterValidator(_addressable)] | None = None
    """Unique within the tenant. Generated if absent."""
    tenant_id: Name | None = None
    """Needed unless the key pins it."""
    agent: Name | None = None
    """Needed on the first step, unless the key pins it."""
    user_or_event: Name | None = None
    """Who or what the run acts for. Needed on the first step, and fixed from then on."""
    roles: Annotated[list[Name], Field(max_length=1000)] | None = None
    goal: Text | None = None
    route: Route | None = None
    model: Name | None = None
    prompt_version: Name | None = None
    parent_run_id: Name | None = None
    """Only a label. `delegatedBy` is what binds a run to its parent."""
    delegated_by: DelegatedBy | None = None
    """On a child's first step: the allowed call that hands it its work."""


class Step(RunFields):
    """Observations are recorded first; then the proposals are judged, in the order below."""

    atomic: StrictBool = False
    """Grant nothing unless every proposal is allowed."""

    user_messages: list[Text] = []
    """The short form of the user's `messages`. If both are sent, these come first."""
    messages: list[Message] = []
    """What was said since the last step, in order."""
    tool_results: list[ToolResult] = []
    usage: Usage | None = None
    predictions: list[Prediction] = []

    retrieval: list[Retrieval] = []
    tool_calls: list[ToolCall] = []
    memory_writes: list[MemoryWrite] = []
    final_answer: FinalAnswer | None = None

    @property
    def said(self) -> list[Message]:
        return [
            *(Message(role="user", content=text) for text in self.user_messages),
            *self.messages,
        ]
