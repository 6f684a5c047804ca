"""Which grades stand."""

from sqlalchemy import ColumnElement, FromClause, and_, exists, or_

from control_plane.domain.grades import RULING
from trace_store.runs import same_run
from trace_store.tables import grades


def stands() -> ColumnElement[bool]:
    """Of a row of `grades`: no other displaces it, as `RunGraded.displaces` has it."""
    other = grades.alias()
    topic = (
        other.c[name] == grades.c[name] for name in ("tenant_id", "run_id", "name", "check_seq")
    )
    later = and_(other.c.own == grades.c.own, other.c.seq > grades.c.seq)
    return ~exists().where(*topic, or_(other.c.own < grades.c.own, later))


def ruling_on(checks: FromClause) -> ColumnElement[bool]:
    """Of a row of `grades`: it is the standing word on whether that check was right."""
    of_the_check = grades.c.check_seq == checks.c.seq
    return and_(same_run(grades, checks), grades.c.name == RULING, of_the_check, stands())
