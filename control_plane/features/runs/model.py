"""What a listing of runs can be asked for."""

import json
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from control_plane.domain.chain import Event
from control_plane.domain.decisions import Decision, Effect, Ending, Status, Stop
from control_plane.domain.errors import Invalid
from control_plane.domain.model import JsonObject, Maybe, Record, Written
from control_plane.domain.paging import Page, Paging
from control_plane.domain.text import Name, Text, Why
from control_plane.domain.times import Instant
from control_plane.domain.trace import RunSummary

WouldBe = Literal[Stop, "any"]
Ruling = Literal["right", "wrong"]

_INSIDE = (
    *("q", "tool", "argument", "source", "policy", "code", "decision", "effect", "would_be"),
    *("ruling", "policy_version", "checked_since", "checked_until", "result_of"),
)
_AS_NUMBER = {"true": 1, "false": 0}
_Grade = Annotated[
    FiniteFloat, BeforeValidator(lambda value: _AS_NUMBER.get(str(value).strip().lower(), value))
]


class EventPaging(Paging):
    limit: Annotated[int, Field(ge=1, le=1000)] = 1000


class RunFilter(Paging):
    """The filters from `tool` to `checkedUntil` must all hold of one check."""

    q: Annotated[Text, Field(max_length=200)] | None = None
    """Words, each in the run's id, user, goal, messages, arguments, results or answers."""
    agent: Name | None = None
    user: Name | None = None
    status: Status | None = None
    parent_run_id: Name | None = None
    model: Name | None = None
    prompt_version: Name | None = None
    grade: Name | None = None
    """Runs that have a grade of this name."""
    grade_value: _Grade | None = None
    """With `grade`: the value that stands, a number, `true` (1) or `false` (0)."""
    grade_min: _Grade | None = None
    grade_max: _Grade | None = None
    tool: Text | None = None
    argument: Name | None = None
    """A value anywhere in a call's arguments, such as an order id. The whole value must match."""
    source: Text | None = None
    policy: Name | None = None
    code: Name | None = None
    decision: Decision | None = None
    effect: Effect | None = None
    """That of the reason which `policy` and `code` name."""
    ruling: Ruling | None = None
    """What the check's standing grade `ruling` says of it. An agent's own does not count."""
    would_be: WouldBe | None = None
    """An observed policy would have stopped it in this way, had it been enforced."""
    policy_version: Name | None = None
    checked_since: Instant | None = None
    """The check was of a proposal, and made at or after this time, as `GET /stats` counts."""
    checked_until: Instant | None = None
    result_of: Text | None = None
    """Runs that reported a result of this tool. The two times above then bound the report."""
    started_since: Instant | None = None
    since: Instant | None = None
    """Runs that were active at or after this time."""
    until: Instant | None = None
    """Runs that started before this time."""

    @model_validator(mode="after")
    def _names_its_grade(self) -> Self:
        if self.bounds_its_grade and not self.grade:
            raise Invalid("grade", "name the grade whose value is meant")
        return self

    @property
    def looks_inside(self) -> bool:
        """At the checks, results or words of a run."""
        return any(getattr(self, name) for name in _INSIDE)

    @property
    def bounds_its_grade(self) -> bool:
        return {self.grade_value, self.grade_min, self.grade_max} != {None}


class RunListing(RunFilter):
    total: bool = False
    """Count all that match, which can take much longer than finding a page."""


class Total(Record):
    runs: int
    checks: Maybe[int] = None
    """With `checkedSince`: how many of their checks meet the filter."""
    results: Maybe[int] = None
    """With `resultOf`: how many of their results do."""


class RunPage(Page[RunSummary]):
    total: Maybe[Total] = None


class Closing(Written):
    status: Ending
    reason: Why


class EventView(Record):
    tenant_id: str
    run_id: str
    seq: int
    format: int
    type: str
    at: datetime
    payload: JsonObject | None
    """Null once it has been erased."""
    salt: str | None
    payload_digest: str
    previous_hash: str
    hash: str

    @classmethod
    def of(cls, event: Event) -> Self:
        return cls(**vars(event) | {"payload": event.payload and json.loads(event.payload)})
