"""The shapes that a caller fills in."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, TypeAlias

from typing_extensions import NotRequired, Required, TypedDict

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

Ending = Literal["completed", "refused", "policy_blocked", "evidence_missing", "failed"]
ResultStatus = Literal["success", "failed", "unknown"]
Route = Literal["direct_answer", "rag", "agent_loop", "durable_workflow", "multi_agent"]
Privacy = Literal["internal", "personal", "sensitive", "secret"]


class Source(TypedDict):
    source: str
    tenant_id: NotRequired[str | None]
    """The tenant that the document belongs to."""
    updated_at: NotRequired[date | str | None]
    content: NotRequired[str | None]
    roles: NotRequired[Sequence[str] | None]
    """The run needs one of these, as well as one of its source's."""
    metadata: NotRequired[JsonObject | None]
    """For your own rules."""


class Citation(TypedDict):
    source: str
    quote: NotRequired[str | None]
    claim: NotRequired[str | None]


class DelegatedBy(TypedDict):
    """The call that hands a run its work. Spelt as in JSON, to be passed on as it is."""

    runId: str
    callId: str


class RunOptions(TypedDict, total=False):
    tenant: str | None
    """Needed unless the key pins it, as is `agent`."""
    agent: str | None
    roles: Sequence[str] | None
    goal: str | None
    route: Route | None
    model: str | None
    prompt_version: str | None
    parent_run_id: str | None
    delegated_by: DelegatedBy | None
    """Makes the run a child, whose agent, user and roles are the delegation's unless stated."""
    traceparent: str | None
    """Left out: that of the current OpenTelemetry span, if there is one."""


class Identity(RunOptions, total=False):
    """Names a run for a framework adapter."""

    run_id: Required[str]
    user: Required[str]
