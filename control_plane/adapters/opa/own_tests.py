"""Runs the tests that a user wrote in Rego."""

import base64
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from control_plane.adapters.opa.command import OutOfTime
from control_plane.adapters.opa.compile_errors import describe, place_of
from control_plane.adapters.opa.coverage import Coverage
from control_plane.adapters.opa.modules import Module, read_modules
from control_plane.adapters.opa.workbench import Workbench
from control_plane.domain.model import JsonObject
from control_plane.domain.text import clip, some_of
from control_plane.policy.engine import Question, RegoReport, RegoTest
from control_plane.policy.files import Bundle

_TOO_SLOW = "It ran out of time."


def report_on(
    binary: Path, capabilities: JsonObject, bundle: Bundle, questions: Sequence[Question]
) -> RegoReport:
    if not bundle.own_rego:
        return RegoReport([], [])
    modules = [m for m in read_modules(binary, bundle) if not (m.shipped and m.is_test)]
    with TemporaryDirectory(prefix="esclusa-") as folder:
        bench = Workbench(binary, Path(folder), capabilities)
        bench.stage(modules, bundle.data)
        try:
            return _report(bench, modules, questions)
        except OutOfTime as error:
            return RegoReport([RegoTest(".", None, "all Rego tests", str(error), 0)], [])


def _report(
    bench: Workbench, modules: Sequence[Module], questions: Sequence[Question]
) -> RegoReport:
    outcomes = [(result, _failure(result, modules)) for result in bench.test()]
    coverage = Coverage(bench, modules)
    errors = coverage.evaluate([_reference(result) for result, failure in outcomes if not failure])
    coverage.ask(questions)
    tests = []
    for result, failure in outcomes:
        if not failure and (error := errors.get(_reference(result))):
            failure = _hidden_error(error, modules)
        file, line = place_of(result, modules) or (".", None)
        tests.append(RegoTest(file, line, result["name"], failure, result["duration"] / 1e9))
    tests.sort(key=lambda test: (test.file, test.line or 0))
    return RegoReport(tests, list(coverage.rules()))


def _reference(result: JsonObject) -> str:
    """OPA tells tests of one name apart as `test_a`, `test_a#01` and so on."""
    return f"{result['package']}.{result['name'].partition('#')[0]}"


def _failure(result: JsonObject, modules: Sequence[Module]) -> str | None:
    if error := result.get("error"):
        error = error[0] if isinstance(error, list) else error
        return _TOO_SLOW if _is_time_out(error) else describe(error, modules)
    if result.get("skip"):
        return "It is marked todo_, so it did not run. Finish it or remove it."
    if result.get("fail"):
        return f"It is not true{_failed_cases(result)}.{_printed(result)}"
    if not result.get("sub_results") and _takes_cases(result, modules):
        return "It has no cases, so it tested nothing."
    return None


def _hidden_error(error: JsonObject, modules: Sequence[Module]) -> str:
    if _is_time_out(error):
        return _TOO_SLOW
    return f"{describe(error, modules)}. `opa test` ignores this error, but a gateway denies."


def _is_time_out(error: JsonObject) -> bool:
    return "message" not in error or error.get("code") == "eval_cancel_error"


def _failed_cases(result: JsonObject) -> str:
    failed = [name for name, case in result.get("sub_results", {}).items() if case.get("fail")]
    return f" for {some_of(failed)}" if failed else ""


def _printed(result: JsonObject) -> str:
    output = base64.b64decode(result.get("output", "")).decode(errors="replace").strip()
    return f" It printed: {clip(output, 2000)}" if output else ""


def _takes_cases(result: JsonObject, modules: Sequence[Module]) -> bool:
    """As `test_each[name] if { ... }` does."""
    [module] = [m for m in modules if result["location"]["file"].endswith(m.staged_as)]
    heads = module.heads.get(result["name"].partition("#")[0], ())
    return any(term["type"] == "var" for head in heads for term in head["ref"][1:])
