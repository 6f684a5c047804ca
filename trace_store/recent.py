"""Counting recent checks by what a switch could name."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, and_, func, or_, select, tuple_

from control_plane.domain.events import MessagesReceived, ResultReported
from control_plane.domain.keys import Reach
from control_plane.domain.state import Run
from control_plane.domain.times import stamp
from trace_store.feed import reachable
from trace_store.runs import Condition, same_run, within
from trace_store.tables import checks, events, runs
from trace_store.tx import Tx

_ALLOWED = and_(checks.c.nth == 0, checks.c.decision == "allow")
_BROUGHT = {"message": MessagesReceived.type, "result": ResultReported.type}


class Allowed(NamedTuple):
    boundary: str
    subject: str
    operation: str | None
    times: int


def allowed_by_subject(tx: Tx, reach: Reach, since: datetime) -> list[Allowed]:
    by = (checks.c.boundary, checks.c.subject, checks.c.operation)
    query = select(*by, func.count()).where(_ALLOWED, *_checks(reach, since)).group_by(*by)
    return [Allowed(*row) for row in tx.all(query)]


def allowed_by_run(tx: Tx, reach: Reach, since: datetime) -> Iterator[tuple[Run, int]]:
    by = (checks.c.tenant_id, checks.c.run_id)
    query = select(*by, func.count().label("times")).where(_ALLOWED, *_checks(reach, since))
    each = query.group_by(*by).subquery()
    counted = select(runs.c.state, each.c.times).join(each, same_run(each, runs))
    for state, times in tx.stream(counted):
        yield Run.model_validate_json(state), times


def objected_to(tx: Tx, reach: Reach, since: datetime, policies: Collection[str]) -> int:
    """How many checks one of these policies denied or escalated."""
    objections = select(checks.c.tenant_id, checks.c.run_id, checks.c.seq).where(
        checks.c.policy.in_(policies), checks.c.effect != "flag", *_checks(reach, since)
    )
    return int(tx.all(select(func.count()).select_from(objections.distinct().subquery()))[0][0])


def allowed_through(tx: Tx, reach: Reach, since: datetime, boundaries: Collection[str]) -> int:
    """The allowed proposals that passed one of these, or whose step did. An answer is a message."""
    own = [*boundaries, *(["final_answer"] if "message" in boundaries else [])]
    step = tuple_(checks.c.tenant_id, checks.c.run_id, checks.c.at)
    beside = (step.in_(_steps(reach, since, each)) for each in boundaries if each in _BROUGHT)
    passed = or_(checks.c.boundary.in_(own), *beside)
    return int(tx.all(select(func.count()).where(_ALLOWED, passed, *_checks(reach, since)))[0][0])


def steps_bringing(tx: Tx, reach: Reach, since: datetime, boundary: str) -> int:
    steps = _steps(reach, since, boundary).distinct().subquery()
    return int(tx.all(select(func.count()).select_from(steps))[0][0])


def _steps(reach: Reach, since: datetime, boundary: str) -> Select[Any]:
    """Those that brought a message, or a result. All the events of a step have one time."""
    active = select(runs.c.tenant_id, runs.c.run_id).where(
        runs.c.updated_at >= stamp(since), *within(runs, reach)
    )
    run = (events.c.tenant_id, events.c.run_id)
    return select(*run, events.c.at).where(
        tuple_(*run).in_(active), events.c.type == _BROUGHT[boundary], events.c.at >= stamp(since)
    )


def _checks(reach: Reach, since: datetime) -> list[Condition]:
    return [checks.c.at >= stamp(since), checks.c.boundary != "step", *reachable(checks, reach)]
