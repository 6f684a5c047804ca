"""A stretch of the log as a replay reads it. The format is private to one release."""

from datetime import datetime
from typing import Annotated, NamedTuple

from pydantic import Field

from control_plane.domain.model import Maybe, Record
from control_plane.features.runs.model import RunFilter


class HistoryFilter(RunFilter):
    limit: Annotated[int, Field(ge=1, le=5000)] = 2000
    look_back: Annotated[int, Field(ge=0, le=10**10)] | None = None
    """Also send the runs that do not match, from this many seconds earlier, for what they spent."""


class PastFamily(Record):
    root_id: str
    parent_id: str | None
    children: int
    selected: bool
    """Any of its runs is."""
    in_reach: bool


class PastRun(Record):
    tenant_id: str
    run_id: str
    agent: str
    user_digest: str
    selected: bool
    erased: bool
    last_seq: int
    family: Maybe[PastFamily] = None


class PastEvent(NamedTuple):
    run: int
    """An index into the page's `runs`."""
    seq: int
    type: str
    at: datetime
    payload: str


class History(Record):
    runs: list[PastRun]
    events: list[PastEvent]
    next_cursor: str | None
    remaining: int
    """Positions of the log that are yet to be looked through."""
