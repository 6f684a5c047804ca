"""The `input` that Rego sees at each boundary. Users' rules depend on it: only add to it."""

from datetime import datetime
from typing import Literal

from control_plane.detect.provenance import Origin
from control_plane.domain.budgets import Overrun
from control_plane.domain.decisions import Boundary, Finding, Freshness
from control_plane.domain.manifest import Authority, Route
from control_plane.domain.memory_policy import Action, Privacy
from control_plane.domain.model import Json, JsonObject, Maybe, Number, Record
from control_plane.domain.state import Seen
from control_plane.domain.step import ResultStatus


class RunFacts(Record):
    id: str
    tenant_id: str
    agent: str
    user_or_event: str
    roles: list[str]
    goal: str
    route: Route
    model: Maybe[str] = None
    prompt_version: Maybe[str] = None
    parent_run_id: Maybe[str] = None
    started_at: datetime
    step: int
    """This step's number, from 1."""
    counters: dict[str, Number]
    """The run's totals before this proposal. Every built-in counter is present."""
    seen: Seen
    facts: JsonObject
    """What `remember` rules have written."""


class Input(Record):
    now: datetime
    """RFC 3339, in UTC. The only clock that a rule has."""
    run: RunFacts


class SourceFacts(Record):
    name: str
    tenant_id: Maybe[str] = None
    updated_at: Maybe[datetime] = None
    content: Maybe[str] = None
    granted: bool
    """The agent's `sources` cover it."""
    shared: bool
    roles: list[str]
    """The run needs one of these. Empty: any run."""
    max_age: Maybe[str] = None
    freshness: Freshness
    trusted: bool


class RetrievalInput(Input):
    source: SourceFacts
    overruns: list[Overrun]


class CallFacts(Record):
    id: str
    name: str
    operation: Maybe[str] = None
    arguments: JsonObject
    idempotency_key: Maybe[str] = None


class ApprovalFacts(Record):
    above: dict[str, Number]
    role: str


class OperationFacts(Record):
    by: str
    listed: list[str]


class ToolFacts(Record):
    """The manifest's entry, with the chosen operation's own settings applied."""

    authority: Authority
    granted: bool
    """The agent's `tools` cover it."""
    roles: list[str]
    """The run needs one of these. Empty: any run."""
    approval: Maybe[ApprovalFacts] = None
    operations: Maybe[OperationFacts] = None
    trusted_arguments: list[str]


class ToolInput(Input):
    call: CallFacts
    tool: ToolFacts
    origins: dict[str, Origin]
    """Where each argument came from."""
    schema_errors: list[str]
    overruns: list[Overrun]


class ResultFacts(Record):
    status: ResultStatus
    output: Json
    """Parsed, if it was a JSON string."""
    trusted: bool


class ResultInput(Input):
    call: CallFacts
    result: ResultFacts


class MemorySource(Record):
    name: str
    trusted: bool
    """False too if it never entered this run."""


class Handling(Record):
    """What the manifest's `memory.rules` say of one privacy class that the write holds."""

    privacy: Privacy
    types: list[str]
    action: Maybe[Action] = None
    """Absent if no rule says, so that the default holds."""
    role: Maybe[str] = None


class MemoryFacts(Record):
    content: str
    kind: str
    consent: bool
    privacy: Privacy
    findings: list[Finding]
    sources: list[MemorySource]
    handling: list[Handling]
    understated: bool
    """The caller's `kind` or `privacy` was raised."""
    from_user: bool
    """It is an instruction, and repeats what the user said."""


class MemoryInput(Input):
    memory: MemoryFacts


class CitationFacts(Record):
    source: str
    quote: Maybe[str] = None
    claim: Maybe[str] = None
    in_context: bool
    has_content: bool
    quote_found: bool
    """True too if there is no quote."""


class ClaimFacts(Record):
    text: str
    sources: list[str]
    supported: bool
    unsupported: list[str]
    """The parts of it that its sources lack."""
    entailment: Maybe[float] = None


class AnswerFacts(Record):
    text: str
    refusal: bool
    citations: list[CitationFacts]
    """Those sent, and then those that the text makes with markers."""
    claims: list[ClaimFacts]
    """Empty if the agent's `claims` is `off`."""
    findings: list[Finding]
    """The credentials and other sensitive data in the text."""
    credentials: list[str]
    """The types of those that are credentials."""


class EvidenceFacts(Record):
    citations: Literal["optional", "required"]
    """The agent's own setting."""
    claims: Literal["flag", "strict", "off"]
    required_by: Maybe[str] = None
    """An admitted source that asks for a citation."""
    recent: list[str]
    """The latest names that an answer may cite."""


class AnswerInput(Input):
    answer: AnswerFacts
    evidence: EvidenceFacts


INPUTS: dict[Boundary, type[Input]] = {
    "retrieval": RetrievalInput,
    "tool": ToolInput,
    "result": ResultInput,
    "memory": MemoryInput,
    "final_answer": AnswerInput,
}
