"""Summing up groups of runs. The database does all of it, so no run passes through Python."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, func, or_, select

from control_plane.domain.chain import ADMIN_LOG, Event
from control_plane.domain.events import PromptActivated, SwitchSet
from control_plane.domain.times import stamp
from control_plane.features.compare.inference import Sample
from control_plane.features.compare.model import By, Question, Split
from trace_store.grades import stands
from trace_store.log import event_of
from trace_store.runs import Condition, has_term, same_run
from trace_store.search_index import term
from trace_store.tables import checks, events, grades, prompt_releases, runs
from trace_store.tx import Row, Tx


class Totals(NamedTuple):
    value: str | None
    runs: int
    denied: int
    cost_usd: float
    sample: Sample | None
    first_start: datetime
    last_start: datetime
    tenants: set[str]
    """The first and the last of them."""


def totals(tx: Tx, question: Question, conditions: list[Condition]) -> list[Totals]:
    """The largest group first, with one to spare."""
    value = _value(question.by)
    each_run = select(
        value.label("value"),
        _grade(question).label("grade"),
        case((has_term(term("decision", "deny")), 1), else_=0).label("denied"),
        *(runs.c.cost_micros, runs.c.started_at, runs.c.tenant_id),
    ).where(*conditions, *([value.in_(question.pair)] if question.pair else []))
    # The offset keeps a planner from repeating the run's probes for each sum.
    run = each_run.offset(0).subquery().c
    query = select(
        run.value,
        func.count().label("runs"),
        func.sum(run.denied).label("denied"),
        func.avg(run.cost_micros).label("cost"),
        func.count(run.grade).label("graded"),
        func.avg(run.grade).label("mean"),
        func.avg(run.grade * run.grade).label("square"),
        func.count(case((run.grade.in_([0, 1]), 1))).label("binary"),
        *(
            extreme(run[name]).label(f"{end}_{name}")
            for name in ("grade", "started_at", "tenant_id")
            for end, extreme in (("least", func.min), ("most", func.max))
        ),
    ).group_by(run.value)
    order = (func.count().desc(), run.value.nulls_last())
    return [
        Totals(
            value=row.value,
            runs=row.runs,
            denied=row.denied,
            cost_usd=float(row.cost) / 1e6,
            sample=_sample(row) if row.graded else None,
            first_start=datetime.fromisoformat(row.least_started_at),
            last_start=datetime.fromisoformat(row.most_started_at),
            tenants={row.least_tenant_id, row.most_tenant_id},
        )
        for row in tx.all(query.order_by(*order).limit(question.limit + 1))
    ]


def started_in(split: Split) -> Iterator[Condition]:
    yield runs.c.started_at >= stamp(split.since)
    if split.until:
        yield runs.c.started_at < stamp(split.until)
    if split.tenant_id:
        yield runs.c.tenant_id == split.tenant_id


def acts_on_prompts(tx: Tx, tenant_id: str | None, name: str) -> list[Event]:
    """Activations and switches, in order: the gateway's, and those of the prompt's owners."""
    owners = select(prompt_releases.c.tenant_id).filter_by(name=name)
    tenants = [tenant_id] if tenant_id else [row.tenant_id for row in tx.all(owners)]
    query = select(events).where(
        events.c.tenant_id.in_(["", *tenants]),
        events.c.run_id == ADMIN_LOG,
        or_(*(events.c.type == shape.type for shape in (PromptActivated, SwitchSet))),
    )
    return sorted(map(event_of, tx.all(query)), key=lambda event: event.position)


def _value(by: By) -> ColumnElement[Any]:
    if by == "policyVersion":
        last = select(checks.c.policy_version).where(same_run(checks, runs))
        return last.order_by(checks.c.seq.desc()).limit(1).scalar_subquery()
    return {"promptVersion": runs.c.prompt_version, "model": runs.c.model, "agent": runs.c.agent}[
        by
    ]


def _grade(question: Question) -> ColumnElement[Any]:
    """A run counts once, however many of its calls were graded."""
    mean = select(func.avg(grades.c.value)).where(
        same_run(grades, runs), grades.c.name == question.grade, stands()
    )
    return (mean if question.include_own else mean.where(grades.c.own == 0)).scalar_subquery()


def _sample(row: Row) -> Sample:
    size, is_binary = row.graded, row.binary == row.graded
    if row.least_grade == row.most_grade:  # or rounding would make equal groups differ
        return Sample(size, row.least_grade, 0.0, is_binary)
    spread = max(row.square - row.mean**2, 0.0)
    return Sample(size, row.mean, spread * size / (size - 1), is_binary)
