"""What `GET /stats` says of a period."""

from datetime import datetime
from typing import Literal

from control_plane.domain.decisions import Stop
from control_plane.domain.model import Maybe, Record, Written
from control_plane.domain.text import Name
from control_plane.domain.times import Instant, parse_duration
from control_plane.features.predictions.model import Scores


class Decisions(Record):
    at: datetime
    """The start of the interval. Intervals with no decision are left out."""
    allow: int = 0
    deny: int = 0
    escalate: int = 0


class Tally(Record):
    name: str
    count: int


class Denials(Record):
    """The 20 commonest of each, counted in checks."""

    by_policy: list[Tally]
    by_code: list[Tally]
    by_tool: list[Tally]


class ObservedRule(Record):
    policy: str
    code: str
    would_be: Stop
    count: int
    runs: int


class WouldBe(Record):
    """The checks that observed policies would have stopped, and the runs that they are in."""

    deny: int = 0
    escalate: int = 0
    runs: int = 0
    by_rule: list[ObservedRule] = []
    """Every rule, the busiest first. A check counts for each rule that would have stopped it."""


class Spread(Record):
    count: int
    mean: float
    p50: float
    p95: float
    max: float


class ToolHealth(Record):
    name: str
    success: int = 0
    failed: int = 0
    unknown: int = 0
    success_rate: float
    """Of all its reports, so a time-out counts against it."""
    latency_seconds: Spread
    """From the allow to the report."""


class Stats(Record):
    since: datetime
    until: datetime
    interval: Literal["minute", "hour", "day"]
    decisions: list[Decisions]
    denials: Denials
    would_be: WouldBe = WouldBe()
    tools: list[ToolHealth]
    cost_usd_per_run: Maybe[Spread] = None
    """Over the runs that started in the period."""
    tokens_per_run: Maybe[Spread] = None
    approvals: dict[str, int]
    """Those asked for in the period, by their status now."""
    approval_wait_seconds: Maybe[Spread] = None
    """From the request to the decision."""
    predictions: Maybe[Scores] = None
    """Of those made in the period, by the grades of others than `agent` keys."""


class Period(Written):
    tenant_id: Name | None = None
    agent: Name | None = None
    model: Name | None = None
    """Only the runs that used it, as with `promptVersion`."""
    prompt_version: Name | None = None
    since: Instant | None = None
    """Left out: a day before `until`."""
    until: Instant | None = None
    """Left out: now."""


class GradedPeriod(Period):
    include_own: bool = False
    """Count the grades that `agent` keys gave."""


class Recent(Written):
    """A period as the console offers it."""

    last: Literal["1h", "24h", "7d", "30d"] = "24h"
    tenant_id: Name | None = None

    def period(self, now: datetime) -> GradedPeriod:
        return GradedPeriod(tenantId=self.tenant_id, since=now - parse_duration(self.last))
