"""A run's grades, as its trace shows them."""

from collections.abc import Sequence

from control_plane.domain.chain import Event
from control_plane.domain.events import RunGraded
from control_plane.domain.trace import TracedGrade


def grades_in(events: Sequence[Event]) -> list[TracedGrade]:
    given = [(event.at, body) for event in events if isinstance(body := event.body, RunGraded)]
    standing: dict[tuple[str, int], RunGraded] = {}
    for _, grade in given:
        if grade.displaces(standing.get(grade.topic)):
            standing[grade.topic] = grade
    return [
        TracedGrade(**dict(grade), at=at, stands=standing[grade.topic] is grade)
        for at, grade in given
    ]
