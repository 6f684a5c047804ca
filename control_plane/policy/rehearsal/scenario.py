"""The format of a `*.scenario.yaml` file: whole runs, and what must be decided in them."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from control_plane.domain.decisions import Decision, Status
from control_plane.domain.model import Written
from control_plane.domain.step import Step
from control_plane.domain.text import CallId, Name
from control_plane.domain.times import Duration, Instant


class Expected(Written):
    decision: Decision | None = None
    codes: list[Name] | None = None
    """Exactly the codes that deny or escalate, in any order."""
    flags: list[Name] | None = None
    """Exactly the codes that are only flagged. An observed policy is enforced but for these."""

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("say what is expected, such as `decision: allow`")
        return self


class ExpectedStep(Expected):
    checks: list[Expected] | None = None
    """One for each proposal, in the order of the checkpoints."""
    status: Status | None = None

    @property
    def _parts(self) -> list[Expected]:
        return [self, *(self.checks or ())]

    @property
    def all_codes(self) -> set[str]:
        return {code for part in self._parts for code in part.codes or ()}

    @property
    def all_flags(self) -> set[str]:
        return {code for part in self._parts for code in part.flags or ()}

    @property
    def is_a_stop(self) -> bool:
        return any(part.codes or part.decision in ("deny", "escalate") for part in self._parts)


class Move(Written):
    """Exactly one of `send`, `approve`, `reject` and `wait`."""

    send: Step | None = None
    """A body of `POST /evaluate`."""
    expect: ExpectedStep | None = None
    approve: Name | None = None
    """The role that approves the latest approval which is waiting for it."""
    reject: Name | None = None
    run_id: Name | None = None
    """With `approve` or `reject`: the run, if it is not that of the last `send`."""
    call_id: CallId | None = None
    """With `approve` or `reject`: the call that it must be about."""
    wait: Duration | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(each is not None for each in (self.send, self.approve, self.reject, self.wait)) != 1:
            raise ValueError("a step takes exactly one of send, approve, reject and wait")
        if self.expect and self.send is None:
            raise ValueError("expect goes with send")
        if self.call_id and not (self.approve or self.reject):
            raise ValueError("callId goes with approve or reject")
        if self.run_id and not (self.approve or self.reject):
            raise ValueError("runId goes inside send, or with approve or reject")
        return self


class Scenario(Written):
    name: Name
    now: Instant = datetime(2030, 1, 1, 12, tzinfo=UTC)
    """Where the clock starts. Only `wait` moves it."""
    steps: Annotated[list[Move], Field(min_length=1, max_length=10_000)]
    final_status: Status | None = None
    """Of the run that the last `send` went to."""

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.final_status or any(step.expect for step in self.steps)):
            raise ValueError(
                "it expects nothing, so it could never fail; add expect or finalStatus"
            )
        if self.steps[0].send is None:
            raise ValueError("its first step must be a send")
        return self


class ScenarioFile(Written):
    scenarios: Annotated[list[Scenario], Field(min_length=1)]
