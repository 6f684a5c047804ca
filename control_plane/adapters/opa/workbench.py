"""A policy version on disk, for OPA's commands to test and to evaluate."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

from control_plane.adapters.opa.builtins import restricted
from control_plane.adapters.opa.command import OutOfTime, run_opa
from control_plane.adapters.opa.entry import served_files
from control_plane.adapters.opa.modules import Module
from control_plane.domain.model import Json, JsonObject

SECONDS_EACH = 5.0
SECONDS_IN_ALL = 120.0

_OPTIONS = ("--format=json", "--capabilities=capabilities.json")


class Workbench:
    """Everything that is run on it shares one time limit."""

    def __init__(self, binary: Path, folder: Path, capabilities: JsonObject) -> None:
        self._binary, self._folder = binary, folder
        self._deadline = time.monotonic() + SECONDS_IN_ALL
        (folder / "bundle").mkdir()
        (folder / "capabilities.json").write_text(json.dumps(restricted(capabilities)))

    def stage(self, modules: Sequence[Module], data: JsonObject) -> None:
        for name, content in served_files(modules, data).items():
            self.write(name, content.decode())

    def write(self, name: str, text: str) -> None:
        (self._folder / "bundle" / name).write_bytes(text.encode(errors="replace"))

    def parse(self, module: Module) -> JsonObject:
        file = f"bundle/{module.staged_as}"
        return self._run("parse", "--format=json", "--json-include=locations", file)

    def test(self) -> list[JsonObject]:
        printed = self._run("test", *_OPTIONS, f"--timeout={SECONDS_EACH}s", "--bundle", "bundle")
        return list(printed["result"] or ())

    def cover(self, expression: str, document: Json) -> JsonObject:
        """Evaluates as a gateway does, for which a built-in that fails is an error."""
        self.write("probe.rego", f"package esclusa.probe\n\nvalue := {expression}\n")
        return self._run(
            *("eval", *_OPTIONS, f"--timeout={SECONDS_EACH}s", "--bundle=bundle", "--stdin-input"),
            *("--coverage", "--strict-builtin-errors", "count([data.esclusa.probe.value])"),
            stdin=json.dumps(document),
        )

    def _run(self, *arguments: str, stdin: str = "") -> JsonObject:
        left = self._deadline - time.monotonic()
        try:
            return run_opa(self._binary, *arguments, stdin=stdin, cwd=self._folder, seconds=left)
        except OutOfTime:
            raise OutOfTime(f"The Rego tests did not finish within {SECONDS_IN_ALL:g} s.") from None
