"""Counting recent checks by what a switch could name."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import and_, func, select

from control_plane.domain.keys import Reach
from control_plane.domain.state import Run
from control_plane.domain.times import stamp
from trace_store.feed import reachable
from trace_store.runs import Condition
from trace_store.tables import checks, runs
from trace_store.tx import Tx

_ALLOWED = and_(checks.c.nth == 0, checks.c.decision == "allow")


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
    same = and_(each.c.tenant_id == runs.c.tenant_id, each.c.run_id == runs.c.run_id)
    for state, times in tx.stream(select(runs.c.state, each.c.times).join(each, same)):
        yield Run.model_validate_json(state), times


def objected_to(tx: Tx, reach: Reach, since: datetime, policies: Collection[str]) -> int:
    """How many checks one of these policies denied or escalated."""
    objections = select(checks.c.tenant_id, checks.c.run_id, checks.c.seq).where(
        checks.c.policy.in_(policies), checks.c.effect != "flag", *_checks(reach, since)
    )
    return int(tx.all(select(func.count()).select_from(objections.distinct().subquery()))[0][0])


def _checks(reach: Reach, since: datetime) -> list[Condition]:
    return [checks.c.at >= stamp(since), checks.c.boundary != "step", *reachable(checks, reach)]
