"""What testing a policy directory found."""

from typing import Literal

from control_plane.domain.model import Record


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
