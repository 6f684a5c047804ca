"""Decides whether a policy version's Rego may be loaded."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from control_plane.adapters.opa import input_types
from control_plane.adapters.opa.builtins import restricted
from control_plane.adapters.opa.command import run_opa
from control_plane.adapters.opa.compile_errors import to_mistakes
from control_plane.adapters.opa.entry import ENTRY_PACKAGE, entry_module
from control_plane.adapters.opa.modules import Module, read_modules
from control_plane.adapters.opa.packages import package_mistakes
from control_plane.domain.decisions import BOUNDARIES, Boundary
from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.domain.model import JsonObject
from control_plane.policy.directory.arguments import known_arguments
from control_plane.policy.files import Bundle

_CHECK = (
    "check --strict --format=json --max-errors=100 "
    "--capabilities=capabilities.json --schema=input.json bundle"
)


def check(binary: Path, capabilities: JsonObject, bundle: Bundle) -> dict[Boundary, list[str]]:
    modules = read_modules(binary, bundle)
    parsed = [module for module in modules if module.tree]
    # With a file unread, a policy's other files would be blamed for what it holds.
    mistakes = set(package_mistakes(parsed)) if len(parsed) == len(modules) else set()
    files = dict(_files(bundle, modules, capabilities))
    if not mistakes:
        files["bundle/entry.rego"] = entry_module(parsed)
    mistakes.update(to_mistakes(_compile(binary, files), modules, capabilities))
    if mistakes:
        raise BadPolicy(*sorted(mistakes, key=_place))
    policies = sorted({module.policy for module in modules if module.policy})
    return {each: [name for name in policies if name.startswith(f"{each}.")] for each in BOUNDARIES}


def _files(
    bundle: Bundle, modules: Sequence[Module], capabilities: JsonObject
) -> Iterator[tuple[str, str]]:
    schemas = input_types.boundary_schemas(known_arguments(bundle.manifest))
    yield "capabilities.json", json.dumps(restricted(capabilities))
    yield "input.json", json.dumps(input_types.union(schemas.values()))
    yield "bundle/data.json", json.dumps(bundle.data)
    yield "bundle/entry-input.rego", input_types.binding(ENTRY_PACKAGE, {"type": "array"})
    for boundary, schema in schemas.items():
        yield f"bundle/{boundary}.rego", input_types.binding(f"esclusa.rules.{boundary}", schema)
    for module in modules:
        yield f"bundle/{module.staged_as}", module.text


def _compile(binary: Path, files: dict[str, str]) -> list[JsonObject]:
    with TemporaryDirectory(prefix="esclusa-") as folder:
        Path(folder, "bundle").mkdir()
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8", errors="replace")
        # Only a bundle is checked against its data, and only loose files get syntax errors placed.
        errors = _errors(binary, folder, "--bundle")
        if any("location" not in error for error in errors):
            return _errors(binary, folder) or errors
        return errors


def _errors(binary: Path, folder: str, *options: str) -> list[JsonObject]:
    return list(run_opa(binary, *_CHECK.split(), *options, cwd=folder).get("errors", ()))


def _place(mistake: Mistake) -> tuple[str, int, str]:
    return mistake.file, mistake.line or 0, mistake.message
