"""Counting what happened in a period."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Column, ColumnElement, Table, case, func, literal, literal_column, select

from control_plane.domain.keys import Reach
from control_plane.domain.times import stamp
from control_plane.features.predictions.model import scores_of
from control_plane.features.stats import model as s
from trace_store.feed import reachable
from trace_store.predictions import cells
from trace_store.run_filter import having_used
from trace_store.runs import Condition
from trace_store.tables import approvals, checks, predictions, results, runs
from trace_store.tx import Tx

Interval = Literal["minute", "hour", "day"]

_TOP = 20
_LABELS = {"agent", "model", "prompt_version"}
# Times are text, so an interval is a prefix of this length.
_PREFIX: dict[Interval, int] = {"minute": 16, "hour": 13, "day": 10}
_ZERO = "0000-00-00T00:00:00Z"


@dataclass(frozen=True)
class Scope:
    """The period and the runs that are counted."""

    reach: Reach
    since: datetime
    until: datetime
    wanted: s.Period

    def of(self, table: Table, column: str = "at") -> list[Condition]:
        at, labels = table.c[column], self.wanted.model_dump(include=_LABELS, by_alias=False)
        return [
            at >= stamp(self.since),
            at < stamp(self.until),
            *reachable(table, self.reach),
            *having_used(table, **labels),
        ]


def measure(tx: Tx, scope: Scope, now: datetime) -> s.Stats:
    since, until, interval = scope.since, scope.until, _interval(scope.until - scope.since)
    started, asked = scope.of(runs, "started_at"), scope.of(approvals, "requested_at")
    waited, predicted = approvals.c.waited_ms, cells(tx, scope.of(predictions), include_own=False)
    return s.Stats(
        since=since,
        until=until,
        interval=interval,
        decisions=_decisions(tx, scope, _PREFIX[interval]),
        denials=s.Denials(
            by_policy=_denials(tx, scope, checks.c.policy),
            by_code=_denials(tx, scope, checks.c.code),
            by_tool=_denials(tx, scope, checks.c.subject, checks.c.boundary == "tool"),
        ),
        would_be=_would_be(tx, scope),
        tools=_tools(tx, scope),
        cost_usd_per_run=_spreads(tx, runs.c.cost_micros, 1e6, started).get(""),
        tokens_per_run=_spreads(tx, runs.c.tokens, 1, started).get(""),
        approvals=_approvals(tx, asked, now),
        approval_wait_seconds=_spreads(tx, waited, 1e3, [*asked, waited.is_not(None)]).get(""),
        predictions=scores_of(predicted) if predicted else None,
    )


def _interval(length: timedelta) -> Interval:
    if length <= timedelta(hours=3):
        return "minute"
    return "hour" if length <= timedelta(days=7) else "day"


def _decisions(tx: Tx, scope: Scope, length: int) -> list[s.Decisions]:
    start = func.substr(checks.c.at, literal_column("1"), literal_column(str(length)))
    query = select(start, checks.c.decision, func.count()).group_by(start, checks.c.decision)
    one_row_a_check = [checks.c.nth == 0, checks.c.boundary != "step"]
    counts: dict[str, dict[str, Any]] = defaultdict(dict)
    for prefix, decision, count in tx.all(query.where(*scope.of(checks), *one_row_a_check)):
        counts[prefix + _ZERO[length:]][decision] = count
    return [s.Decisions(at=datetime.fromisoformat(at), **counts[at]) for at in sorted(counts)]


def _denials(tx: Tx, scope: Scope, name: ColumnElement[str], *only: Condition) -> list[s.Tally]:
    denied = [checks.c.effect == "deny", checks.c.boundary != "step", *only]
    each = select(name.label("name"), checks.c.tenant_id, checks.c.run_id, checks.c.seq).distinct()
    once = each.where(*scope.of(checks), *denied).subquery()
    query = select(once.c.name, func.count()).group_by(once.c.name)
    found = tx.all(query.order_by(func.count().desc(), once.c.name).limit(_TOP))
    return [s.Tally(name=row[0], count=row[1]) for row in found]


def _would_be(tx: Tx, scope: Scope) -> s.WouldBe:
    stop = checks.c.would_be
    by_rule = [
        s.ObservedRule(policy=policy, code=code, would_be=would_be, count=count, runs=run_count)
        for policy, code, would_be, count, run_count in _observed(
            tx, scope, checks.c.policy, checks.c.code, stop
        )
    ]
    if not by_rule:
        return s.WouldBe()
    by_rule.sort(key=lambda rule: (-rule.count, rule.policy, rule.code, rule.would_be))
    totals = {would_be: count for would_be, count, _ in _observed(tx, scope, stop)}
    [(_, run_count)] = _observed(tx, scope)
    return s.WouldBe(**totals, runs=run_count, by_rule=by_rule)


def _observed(tx: Tx, scope: Scope, *by: Column[str]) -> Sequence[Any]:
    """For each value of `by`: that value, the number of its checks, and that of their runs."""
    run = (checks.c.tenant_id, checks.c.run_id)
    each = select(*by, func.count(checks.c.seq.distinct()).label("stopped")).group_by(*by, *run)
    per_run = each.where(*scope.of(checks), checks.c.would_be.is_not(None)).subquery().c
    groups = [per_run[column.name] for column in by]
    return tx.all(select(*groups, func.sum(per_run.stopped), func.count()).group_by(*groups))


def _tools(tx: Tx, scope: Scope) -> list[s.ToolHealth]:
    within, by = scope.of(results), (results.c.tool, results.c.status)
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for tool, status, count in tx.all(select(*by, func.count()).where(*within).group_by(*by)):
        counts[tool][status] = count
    latencies = _spreads(tx, results.c.took_ms, 1e3, within, results.c.tool)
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
