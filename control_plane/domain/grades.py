"""What someone made of a run, of the ruling on one of its calls, or of a prediction."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import PlainValidator, WithJsonSchema

from control_plane.domain.decisions import Decision
from control_plane.domain.model import Record

RULING = "ruling"
"""The grade that says whether a call's check was right."""

PredictionStatus = Literal["open", "due", "graded"]

_LARGEST = 10**15


def _value(value: object) -> bool | int | float:
    if not isinstance(value, int | float):
        raise ValueError("send a number, true or false")
    if not abs(value) <= _LARGEST:
        raise ValueError("send a number between -1e15 and 1e15")
    return value


GradeValue = Annotated[
    bool | int | float,
    PlainValidator(_value),
    WithJsonSchema({"type": ["boolean", "number"], "minimum": -_LARGEST, "maximum": _LARGEST}),
]


class GradedCheck(Record):
    """The check that a grade's `callId` stood for when the grade was given."""

    seq: int
    step: int
    call_id: str
    decision: Decision


def prediction_status(due: datetime | None, is_graded: bool, now: datetime) -> PredictionStatus:
    return "graded" if is_graded else "due" if due and due <= now else "open"
