"""A grade as it is sent."""

from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from control_plane.domain.grades import RULING, GradeValue
from control_plane.domain.model import Record, Written
from control_plane.domain.text import CallId, Name, Text

AT_ONCE = 500
"""Decisions wait for a batch's transaction, so it is kept short."""


class Grade(Written):
    name: Name
    value: GradeValue
    call_id: Annotated[CallId, Field(min_length=1)] | None = None
    """Left out, the grade is of the whole run."""
    step: Annotated[int, Field(ge=1, strict=True)] | None = None
    """With `callId`: the step that proposed it. Left out: the latest that did."""
    comment: Annotated[Text, Field(max_length=2000)] | None = None

    @model_validator(mode="after")
    def _ruling_is_right_or_wrong(self) -> Self:
        if self.name == RULING and self.call_id and self.value not in (True, False):
            raise ValueError(f"the value of {RULING} is true if the check was right, or false")
        return self

    @model_validator(mode="after")
    def _step_is_of_a_call(self) -> Self:
        if self.step and not self.call_id:
            raise ValueError("step goes with callId")
        return self


class GradeOfRun(Grade):
    run_id: Name
    tenant_id: Name | None = None
    """For a key that spans tenants."""


class Batch(Written):
    grades: Annotated[list[GradeOfRun], Field(min_length=1, max_length=AT_ONCE)]
    dry_run: StrictBool = False
    """Check them, and record nothing."""


class Recorded(Record):
    grades: int
