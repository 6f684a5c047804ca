"""What testing, replaying and explaining a policy found."""

from typing import Literal

from control_plane.domain.decisions import Checkpoint, Decision, Reason
from control_plane.domain.model import JsonObject, Maybe, Record


class TestResult(Record):
    kind: Literal["rego", "scenario"]
    file: str
    line: int | None
    name: str
    failure: str | None
    seconds: float


class Coverage(Record):
    policy: str
    rule: str
    file: str
    line: int
    fired: bool


class TestReport(Record):
    tests: list[TestResult]
    rules: list[Coverage]

    @property
    def failures(self) -> list[TestResult]:
        return [test for test in self.tests if test.failure is not None]


class Change(Record):
    tenant_id: str
    run_id: str
    step: int
    boundary: Checkpoint
    subject: str
    call_id: Maybe[str] = None
    before: Decision
    after: Decision
    policy: str
    """The policy and code that now object, or else those that no longer do."""
    code: str
    reasons: list[Reason]
    """Under the candidate."""


class ReplayReport(Record):
    replayed: int
    changed: list[Change]
    not_replayable: int
    not_replayable_because: dict[str, int]


class FiredRule(Reason):
    file: Maybe[str] = None
    """Absent for an invariant, which is not written in Rego."""
    line: Maybe[int] = None


class ExplainedCheck(Record):
    step: int
    boundary: Checkpoint
    subject: str
    call_id: Maybe[str] = None
    decision: Decision
    policy_version: str
    fired: list[FiredRule]
    input: Maybe[JsonObject] = None
    """What Rego saw, less what is never stored. Absent if Rego was not asked, or it is erased."""
