"""A run's grades and predictions, as its trace shows them."""

from collections.abc import Sequence
from datetime import datetime

from control_plane.domain.chain import Event
from control_plane.domain.events import PredictionMade, RunGraded
from control_plane.domain.grades import prediction_status
from control_plane.domain.trace import TracedGrade, TracedPrediction


def grades_in(events: Sequence[Event]) -> list[TracedGrade]:
    given = [(event.at, body) for event in events if isinstance(body := event.body, RunGraded)]
    standing: dict[tuple[str, int], RunGraded] = {}
    for _, grade in given:
        if grade.displaces(standing.get(grade.topic)):
            standing[grade.topic] = grade
    return [
        TracedGrade(
            **dict(grade),
            step=grade.check and grade.check.step,
            at=at,
            stands=standing[grade.topic] is grade,
        )
        for at, grade in given
    ]


def predictions_in(events: Sequence[Event], now: datetime) -> list[TracedPrediction]:
    settling: dict[str, RunGraded] = {}
    for grade in (event.body for event in events if isinstance(event.body, RunGraded)):
        if isinstance(grade.value, bool) and grade.displaces(settling.get(grade.name)):
            settling[grade.name] = grade
    made = [
        (e.at, e.body, settling.get(e.body.name))
        for e in events
        if isinstance(e.body, PredictionMade)
    ]
    return [
        TracedPrediction(
            **dict(prediction),
            at=at,
            status=prediction_status(prediction.due, outcome is not None, now),
            outcome=bool(outcome.value) if outcome else None,
            own=outcome.own if outcome else None,
        )
        for at, prediction, outcome in made
    ]
