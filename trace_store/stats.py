"""Counting what happened in a period."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Column, ColumnElement, Table, case, func, literal, literal_column, select

from control_plane.domain.keys import Reach
from control_plane.domain.times import stamp
from control_plane.features.stats import model as s
from trace_store.feed import reachable
from trace_store.runs import Condition
from trace_store.tables import approvals, checks, results, runs
from trace_store.tx import Tx

Interval = Literal["minute", "hour", "day"]

_TOP = 20
# Times are text, so an interval is a prefix of this length.
_PREFIX: dict[Interval, int] = {"minute": 16, "hour": 13, "day": 10}
_ZERO = "0000-00-00T00:00:00Z"


@dataclass(frozen=True)
class _Period:
    tx: Tx
    reach: Reach
    since: datetime
    until: datetime

    def of(self, table: Table, column: str = "at") -> list[Condition]:
        at = table.c[column]
        return [at >= stamp(self.since), at < stamp(self.until), *reachable(table, self.reach)]


def measure(tx: Tx, reach: Reach, since: datetime, until: datetime, now: datetime) -> s.Stats:
    period, interval = _Period(tx, reach, since, until), _interval(until - since)
    started, asked = period.of(runs, "started_at"), period.of(approvals, "requested_at")
    waited = approvals.c.waited_ms
    return s.Stats(
        since=since,
        until=until,
        interval=interval,
        decisions=_decisions(period, _PREFIX[interval]),
        denials=s.Denials(
            by_policy=_denials(period, checks.c.policy),
            by_code=_denials(period, checks.c.code),
            by_tool=_denials(period, checks.c.subject, checks.c.boundary == "tool"),
        ),
        would_be=_would_be(period),
        tools=_tools(period),
        cost_usd_per_run=_spreads(tx, runs.c.cost_micros, 1e6, started).get(""),
        tokens_per_run=_spreads(tx, runs.c.tokens, 1, started).get(""),
        approvals=_approvals(tx, asked, now),
        approval_wait_seconds=_spreads(tx, waited, 1e3, [*asked, waited.is_not(None)]).get(""),
    )


def _interval(length: timedelta) -> Interval:
    if length <= timedelta(hours=3):
        return "minute"
    return "hour" if length <= timedelta(days=7) else "day"


def _decisions(period: _Period, length: int) -> list[s.Decisions]:
    start = func.substr(checks.c.at, literal_column("1"), literal_column(str(length)))
    query = select(start, checks.c.decision, func.count()).group_by(start, checks.c.decision)
    one_row_a_check = [checks.c.nth == 0, checks.c.boundary != "step"]
    counts: dict[str, dict[str, Any]] = defaultdict(dict)
    for prefix, decision, count in period.tx.all(query.where(*period.of(checks), *one_row_a_check)):
        counts[prefix + _ZERO[length:]][decision] = count
    return [s.Decisions(at=datetime.fromisoformat(at), **counts[at]) for at in sorted(counts)]


def _denials(period: _Period, name: ColumnElement[str], *only: Condition) -> list[s.Tally]:
    denied = [checks.c.effect == "deny", checks.c.boundary != "step", *only]
    each = select(name.label("name"), checks.c.tenant_id, checks.c.run_id, checks.c.seq).distinct()
    once = each.where(*period.of(checks), *denied).subquery()
    query = select(once.c.name, func.count()).group_by(once.c.name)
    found = period.tx.all(query.order_by(func.count().desc(), once.c.name).limit(_TOP))
    return [s.Tally(name=row[0], count=row[1]) for row in found]


def _would_be(period: _Period) -> s.WouldBe:
    stop = checks.c.would_be
    by_rule = [
        s.ObservedRule(policy=policy, code=code, would_be=would_be, count=count, runs=run_count)
        for policy, code, would_be, count, run_count in _observed(
            period, checks.c.policy, checks.c.code, stop
        )
    ]
    if not by_rule:
        return s.WouldBe()
    by_rule.sort(key=lambda rule: (-rule.count, rule.policy, rule.code, rule.would_be))
    totals = {would_be: count for would_be, count, _ in _observed(period, stop)}
    [(_, run_count)] = _observed(period)
    return s.WouldBe(**totals, runs=run_count, by_rule=by_rule)


def _observed(period: _Period, *by: Column[str]) -> Sequence[Any]:
    """For each value of `by`: that value, the number of its checks, and that of their runs."""
    run = (checks.c.tenant_id, checks.c.run_id)
    each = select(*by, func.count(checks.c.seq.distinct()).label("stopped")).group_by(*by, *run)
    per_run = each.where(*period.of(checks), checks.c.would_be.is_not(None)).subquery().c
    groups = [per_run[column.name] for column in by]
    return period.tx.all(select(*groups, func.sum(per_run.stopped), func.count()).group_by(*groups))


def _tools(period: _Period) -> list[s.ToolHealth]:
    within, by = period.of(results), (results.c.tool, results.c.status)
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for tool, status, count in period.tx.all(
        select(*by, func.count()).where(*within).group_by(*by)
    ):
        counts[tool][status] = count
    latencies = _spreads(period.tx, results.c.took_ms, 1e3, within, results.c.tool)
    return [
        s.ToolHealth(
            name=tool,
            **counts[tool],
            success_rate=counts[tool].get("success", 0) / latency.count,
            latency_seconds=latency,
        )
        for tool, latency in sorted(latencies.items())
    ]


def _approvals(tx: Tx, asked: list[Condition], now: datetime) -> dict[str, int]:
    lapsed = approvals.c.status.in_(["pending", "approved"]) & (
        approvals.c.expires_at <= stamp(now)
    )
    status = case((lapsed, "expired"), else_=approvals.c.status).label("status")
    each = select(status).where(*asked).subquery()
    return {row[0]: row[1] for row in tx.all(select(each, func.count()).group_by(each.c.status))}


def _spreads(
    tx: Tx,
    value: ColumnElement[int],
    per_unit: float,
    conditions: list[Condition],
    by: ColumnElement[str] | None = None,
) -> dict[str, s.Spread]:
    """Nearest-rank percentiles of `value`, for each `by`, or under "" for all rows."""
    ranked = (
        select(
            (literal("") if by is None else by).label("name"),
            value.label("value"),
            func.row_number().over(partition_by=by, order_by=value).label("rank"),
            func.count().over(partition_by=by).label("total"),
        )
        .where(*conditions)
        .subquery()
        .c
    )
    percentiles = (
        func.min(case((ranked.rank * 100 >= ranked.total * percent, ranked.value)))
        for percent in (50, 95, 100)
    )
    query = select(ranked.name, func.count(), func.avg(ranked.value), *percentiles)
    spreads = {}
    for name, count, *figures in tx.all(query.group_by(ranked.name)):
        mean, p50, p95, most = (float(figure) / per_unit for figure in figures)
        spreads[name] = s.Spread(count=count, mean=mean, p50=p50, p95=p95, max=most)
    return spreads
