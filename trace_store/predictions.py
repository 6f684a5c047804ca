"""Finding predictions, and summing up how they came out."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, case, func, or_, select, tuple_

from control_plane.domain.events import PredictionMade
from control_plane.domain.grades import prediction_status
from control_plane.domain.keys import Reach
from control_plane.domain.times import stamp
from control_plane.features.predictions.model import BINS, Cell, ListedPrediction, PredictionFilter
from trace_store.runs import Condition, same_run, within
from trace_store.tables import grades, predictions
from trace_store.tx import Row, Tx

_ORDER = (predictions.c.at, predictions.c.run_id, predictions.c.name, predictions.c.tenant_id)


def position(found: ListedPrediction) -> list[str]:
    return [stamp(found.at), found.run_id, found.name, found.tenant_id]


def search(tx: Tx, reach: Reach, wanted: PredictionFilter, now: datetime) -> list[ListedPrediction]:
    """Newest first, with one to spare."""
    outcome, own = _settling(grades.c.value), _settling(grades.c.own)
    query = select(predictions, outcome.label("outcome"), own.label("own"))
    query = query.where(*within(predictions, reach), *_conditions(wanted, now))
    if after := wanted.after(len(_ORDER)):
        query = query.where(predictions.c.at <= after[0], tuple_(*_ORDER) < tuple(after))
    query = query.order_by(*(column.desc() for column in _ORDER)).limit(wanted.limit + 1)
    return [_listed(row, now) for row in tx.all(query)]


def cells(tx: Tx, conditions: list[Condition], include_own: bool) -> list[Cell]:
    outcome = _settling(grades.c.value, *([] if include_own else [grades.c.own == 0]))
    columns = (predictions.c[name] for name in ("agent", "prompt_version", "probability"))
    # The offset keeps a planner from looking the outcome up again for each use.
    made = select(*columns, outcome.label("outcome")).where(*conditions).offset(0).subquery().c
    edges = ((made.probability >= nth / BINS, nth) for nth in reversed(range(BINS)))
    binned = (
        select(*made, case((made.outcome.is_not(None), case(*edges))).label("bin")).subquery().c
    )
    error, by = (
        binned.probability - binned.outcome,
        (binned.agent, binned.prompt_version, binned.bin),
    )
    sums = (func.sum(each) for each in (binned.probability, binned.outcome, error * error))
    return [Cell(*row) for row in tx.all(select(*by, func.count(), *sums).group_by(*by))]


def _settling(column: ColumnElement[Any], *only: Condition) -> ColumnElement[Any]:
    """Of the boolean grade of its name that no other displaces."""
    same = (same_run(grades, predictions), grades.c.name == predictions.c.name)
    query = select(column).where(*same, grades.c.is_boolean == 1, *only)
    return query.order_by(grades.c.own, grades.c.seq.desc()).limit(1).scalar_subquery()


def _conditions(wanted: PredictionFilter, now: datetime) -> Iterator[Condition]:
    for name in ("agent", "name", "run_id"):
        if value := getattr(wanted, name):
            yield predictions.c[name] == value
    if wanted.status:
        outcome = _settling(grades.c.value)
        yield outcome.is_not(None) if wanted.status == "graded" else outcome.is_(None)
    if wanted.status == "due":
        yield predictions.c.due <= stamp(now)
    if wanted.status == "open":
        yield or_(predictions.c.due.is_(None), predictions.c.due > stamp(now))


def _listed(row: Row, now: datetime) -> ListedPrediction:
    made = PredictionMade.model_validate_json(row.state)
    return ListedPrediction(
        **dict(made),
        **{name: getattr(row, name) for name in ("tenant_id", "run_id", "agent", "at")},
        outcome=row.outcome,
        own=row.own,
        status=prediction_status(made.due, row.outcome is not None, now),
    )
