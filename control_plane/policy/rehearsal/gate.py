"""The release gate: a directory's Rego tests and scenarios, and which of its rules they reach."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from control_plane.domain.limits import Limits
from control_plane.policy.active import Compiled
from control_plane.policy.directory.yaml_file import YamlFile
from control_plane.policy.engine import Engine, Engines, Question, Reply
from control_plane.policy.rehearsal.play import Unmet, play
from control_plane.policy.rehearsal.reports import Coverage, TestReport, TestResult
from control_plane.policy.rehearsal.sandbox import Sandbox, sandbox
from control_plane.policy.rehearsal.scenario import Scenario, ScenarioFile
from control_plane.policy.silences import Silences


async def run_tests(
    compiled: Compiled, scenario_files: Mapping[str, str], engines: Engines, limits: Limits
) -> TestReport:
    """Raises `BadPolicy` if a scenario file cannot be read."""
    scenarios = await asyncio.to_thread(read_scenarios, scenario_files)
    async with sandbox(compiled, engines, limits) as box:
        noting = _Noting(box.engine)
        played = [await _result(replace(box, engine=noting), *each) for each in scenarios]
    rego = await asyncio.to_thread(engines.test, compiled.bundle, noting.questions)
    return TestReport(
        tests=[*(TestResult(kind="rego", **vars(test)) for test in rego.tests), *played],
        rules=[Coverage(**vars(rule)) for rule in rego.rules],
    )


def read_scenarios(texts: Mapping[str, str]) -> list[tuple[YamlFile, int, Scenario]]:
    files = [YamlFile(name, text) for name, text in sorted(texts.items())]
    return [
        (file, index, scenario)
        for file in files
        for index, scenario in enumerate(file.validate(ScenarioFile).scenarios)
    ]


async def _result(box: Sandbox, file: YamlFile, index: int, scenario: Scenario) -> TestResult:
    started, failure = time.perf_counter(), None
    place: tuple[str | int, ...] = ("scenarios", index)
    try:
        await play(box, scenario)
    except Unmet as unmet:
        failure, place = str(unmet), place + unmet.place
    return TestResult(
        kind="scenario",
        file=file.name,
        line=file.line(place),
        name=scenario.name,
        failure=failure,
        seconds=time.perf_counter() - started,
    )


@dataclass
class _Noting:
    """An engine that keeps what it was asked, to measure coverage with afterwards."""

    engine: Engine
    questions: list[Question] = field(default_factory=list)
    silences: Silences = field(default_factory=lambda: Silences({}))

    async def ask(self, questions: Sequence[Question], timeout: float) -> list[Reply]:
        replies = await self.engine.ask(questions, timeout)
        self.questions += questions
        return replies

    ask_briefly = ask

    async def is_ready(self) -> bool:
        return await self.engine.is_ready()

    async def close(self) -> None:
        await self.engine.close()
