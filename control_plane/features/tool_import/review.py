"""Showing how a manifest has drifted, and taking the change in. Importing this loads the server."""

from dataclasses import replace
from pathlib import Path

from control_plane.domain.errors import Conflict, Refusal
from control_plane.domain.text import some_of
from control_plane.domain.words import counted
from control_plane.features.tool_import import manifest_edit
from control_plane.features.tool_import.choices import Choices
from control_plane.features.tool_import.drift import Drift, drift_of
from control_plane.features.tool_import.tool_entries import tools_block, with_drift
from control_plane.features.tool_import.tool_lists import ToolList
from control_plane.policy.directory.parse import parse
from control_plane.policy.directory.read import read_directory
from control_plane.policy.files import MANIFEST_FILE
from control_plane.terminal import screen


class Review:
    def __init__(self, directory: Path, listed: ToolList, choices: Choices) -> None:
        self._target, self._files = directory / MANIFEST_FILE, read_directory(directory)
        self._manifest = parse(self._files).bundle.manifest
        self._text = self._files.own[MANIFEST_FILE].removesuffix("\n") + "\n"
        self._tools = choices.applied(listed, self._manifest.tools)
        self.drift = drift_of(
            self._text,
            self._tools,
            covers=lambda name: name.startswith(listed.prefixes) and choices.includes(name),
        )

    def show(self) -> None:
        """Nothing is clipped: a model will obey any sentence that the reviewer did not see."""
        drift = self.drift
        for tool in drift.new:
            _heading("new", tool.name)
            for line in tools_block([tool])[2:]:
                screen.say(line)
        for change in drift.changed:
            _heading("changed", change.tool.name)
            for lines in change.differences.values():
                for line in lines:
                    screen.say(f"    {line}")
            for setting in change.doubted:
                screen.say("    ", screen.bold(f"It keeps `{setting}`. Check that this holds."))
        for name in drift.gone:
            _heading("gone", name)
        same = len(self._tools) - len(drift.new) - len(drift.changed)
        counts = f"{len(drift.new)} new, {len(drift.changed)} changed, {len(drift.gone)} gone"
        screen.say(f"{self._target}: {counts}, {same} unchanged.")

    def take_in(self, *, prune: bool, accept_grants: bool, ask: bool) -> None:
        drift = self.drift
        if drift.gone and not prune:
            screen.note("What is gone stays declared. --prune removes it, with its grants.")
            drift = replace(drift, gone=[])
        if not drift:
            return
        text = self._updated(drift, accept_grants)
        if ask and not screen.agrees(f"Write this to {self._target}?"):
            raise Refusal("Nothing was written. Answer y, or pass --yes.")
        if read_directory(self._target.parent).own != self._files.own:
            raise Conflict("Nothing was written: the policy was edited meanwhile. Run this again.")
        manifest_edit.rewrite(self._target, text)
        if drift.changed:
            screen.say(f"Updated {counted(len(drift.changed), 'tool')} in {self._target}.")
        if drift.gone:
            screen.say(f"Removed {some_of(drift.gone)} from {self._target}.")
        if drift.new:
            manifest_edit.say_added(drift.new, self._target)

    def _updated(self, drift: Drift, accept_grants: bool) -> str:
        if not accept_grants:
            manifest_edit.require_ungranted(drift.new, self._manifest)
        text = with_drift(self._text, drift)
        manifest_edit.require_loading(self._files, text)
        return text


def _heading(what: str, name: str) -> None:
    screen.say(screen.bold(what), " ", name)
