"""Which of the user's rules have fired."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from control_plane.adapters.opa.bodies import Layout
from control_plane.adapters.opa.entry import ENTRY_PACKAGE, ENTRY_RULE, as_input
from control_plane.adapters.opa.modules import Module
from control_plane.adapters.opa.workbench import Workbench
from control_plane.domain.model import JsonObject
from control_plane.policy.engine import Question, RuleCoverage

_Probe = TypeVar("_Probe")


class Coverage:
    """It takes a pass of its own, because `opa test` reports none once a test has failed."""

    def __init__(self, bench: Workbench, modules: Sequence[Module]) -> None:
        self._bench = bench
        self._own = [module for module in modules if module.policy and not module.shipped]
        self._layouts = {module.staged_as: Layout(bench.parse(module)) for module in self._own}
        self._covered: set[tuple[str, int]] = set()
        for module in self._own:
            bench.write(module.staged_as, self._layouts[module.staged_as].spread(module.text))

    def evaluate(self, references: Sequence[str]) -> dict[str, JsonObject]:
        """Returns the error of each reference that had one."""
        errors = self._cover(references, lambda some: self._bench.cover(_array(some), None))
        return {reference: self._as_written(error) for reference, error in errors}

    def ask(self, questions: Sequence[Question]) -> None:
        own = {module.policy for module in self._own}
        singles = [
            Question([policy], question.input)
            for question in questions
            for policy in question.policies
            if policy in own
        ]
        entry = f"data.{ENTRY_PACKAGE}.{ENTRY_RULE}"
        self._cover(singles, lambda some: self._bench.cover(entry, as_input(some)))

    def rules(self) -> Iterator[RuleCoverage]:
        for module in self._own:
            layout = self._layouts[module.staged_as]
            for body in layout.bodies:
                fired = (module.staged_as, layout.spread_row(body.head)) in self._covered
                yield RuleCoverage(str(module.policy), body.rule, module.file, body.head[0], fired)

    def _cover(
        self, probes: Sequence[_Probe], run: Callable[[Sequence[_Probe]], JsonObject]
    ) -> list[tuple[_Probe, JsonObject]]:
        """One error spoils a whole evaluation, so a group that has one is halved."""
        if not probes:
            return []
        printed = run(probes)
        if "errors" not in printed:
            self._note(printed["coverage"]["files"])
            return []
        if half := len(probes) // 2:
            return self._cover(probes[:half], run) + self._cover(probes[half:], run)
        return [(probes[0], printed["errors"][0])]

    def _note(self, files: JsonObject) -> None:
        for path, report in files.items():
            for span in report.get("covered", ()):
                rows = range(span["start"]["row"], span["end"]["row"] + 1)
                self._covered.update((path.rpartition("/")[2], row) for row in rows)

    def _as_written(self, error: JsonObject) -> JsonObject:
        at = error.get("location", {})
        if layout := self._layouts.get(at.get("file", "").rpartition("/")[2]):
            return error | {"location": at | {"row": layout.written_row(at["row"])}}
        return error


def _array(references: Sequence[str]) -> str:
    return f"[{', '.join(references)}]"
