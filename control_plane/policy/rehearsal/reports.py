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


class Cause(Record):
    policy: str
    code: str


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
    """The first policy and code that now object, or else the first that no longer do."""
    code: str
    causes: list[Cause]
    """Every rule that makes the decision stricter, or else every rule that no longer holds it."""
    reasons: list[Reason]
    """Under the candidate."""


class Credit(Cause):
    """A change counts for each of its causes."""

    before: Decision
    after: Decision
    count: int
    runs: int

    def covers(self, change: Change) -> bool:
        return (change.before, change.after) == (self.before, self.after) and any(
            (cause.policy, cause.code) == (self.policy, self.code) for cause in change.causes
        )


class GradedChanges(Record):
    rulings: int
    """Those that have the grade `ruling`, from others than `agent` keys."""
    wrong: int
    mended: int
    broken: int


class ReplayReport(Record):
    replayed: int
    changed: list[Change]
    by_rule: Maybe[list[Credit]] = None
    would_be: Maybe[list[Change]] = None
    """What would change if observed policies were enforced."""
    would_be_by_rule: Maybe[list[Credit]] = None
    graded: Maybe[GradedChanges] = None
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

    @property
    def objected(self) -> bool:
        """A rule stopped it, or would have if it were enforced."""
        return any(rule.effect != "flag" or rule.would_be for rule in self.fired)
