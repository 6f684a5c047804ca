"""What the services need from a Rego engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from control_plane.domain.decisions import Boundary
from control_plane.domain.model import JsonObject
from control_plane.policy.files import Bundle
from control_plane.policy.silences import Silences


@dataclass(frozen=True)
class Question:
    policies: Sequence[str]
    """Full names, such as `tool.budget`. No other policy is run."""
    input: JsonObject


@dataclass(frozen=True)
class Reply:
    outputs: dict[str, JsonObject]
    """By policy: its `deny`, `escalate`, `flag` and `remember`, unchecked."""
    seconds: float
    """Its share of the time that its query took the rules."""


@dataclass(frozen=True)
class RegoTest:
    file: str
    line: int | None
    name: str
    failure: str | None
    seconds: float


@dataclass(frozen=True)
class RuleCoverage:
    """One body of a `deny`, `escalate`, `flag` or `remember` that the user wrote."""

    policy: str
    rule: str
    file: str
    line: int
    fired: bool


@dataclass(frozen=True)
class RegoReport:
    tests: Sequence[RegoTest]
    rules: Sequence[RuleCoverage]


class RuleError(Exception):
    """A rule failed. One such error spoils the whole query."""


class RuleTooSlow(RuleError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"The rules did not finish within {seconds:.3g} s.")


class EngineDown(Exception):
    """The engine could not be reached, or made no sense."""


class Superseded(Exception):
    """Another version is active now, so the step must start again."""


class Engine(Protocol):
    """Answers for exactly one policy version."""

    silences: Silences

    async def ask(self, questions: Sequence[Question], timeout: float) -> list[Reply]:
        """For a caller that has the engine to itself. Waiting for a processor takes no time."""

    async def ask_briefly(self, questions: Sequence[Question], timeout: float) -> list[Reply]:
        """For one of many callers. The time may be another's, so running out proves nothing."""

    async def is_ready(self) -> bool: ...

    async def close(self) -> None: ...


class EngineSource(Protocol):
    async def start(self, bundle: Bundle) -> Engine: ...


class Engines(EngineSource, Protocol):
    def check(self, bundle: Bundle) -> Mapping[Boundary, Sequence[str]]:
        """The bundle's policies by boundary. Raises `BadPolicy` if its Rego may not be loaded."""

    def test(self, bundle: Bundle, questions: Sequence[Question]) -> RegoReport:
        """Runs the own tests of a bundle that has passed `check`.

        A rule has fired if it did so in a test that passed, or for one of `questions`.
        """

    def pack(self, bundle: Bundle) -> bytes:
        """The archive that someone else's OPA pulls."""
