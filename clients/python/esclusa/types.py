"""The shapes that a caller fills in."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, NotRequired, Required, TypedDict

from control_plane.domain.manifest import Route

Privacy = Literal["internal", "personal", "sensitive", "secret"]


class Source(TypedDict):
    source: str
    tenant_id: NotRequired[str | None]
    """The tenant that the document belongs to."""
    updated_at: NotRequired[date | str | None]
    content: NotRequired[str | None]


class Citation(TypedDict):
    source: str
    quote: NotRequired[str | None]
    claim: NotRequired[str | None]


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
    traceparent: str | None
    """Left out: that of the current OpenTelemetry span, if there is one."""


class Identity(RunOptions, total=False):
    """Names a run for a framework adapter."""

    run_id: Required[str]
    user: Required[str]
