"""Adding tools to a policy directory. Importing this loads the server."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from control_plane.adapters.opa.engine import engines_for
from control_plane.domain.errors import BadPolicy, Conflict, Refusal
from control_plane.domain.globs import matches
from control_plane.domain.manifest import Manifest
from control_plane.domain.text import some_of
from control_plane.domain.words import counted
from control_plane.features.tool_import.tool_entries import with_tools
from control_plane.features.tool_import.tool_lists import ListedTool
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.parse import parse
from control_plane.policy.directory.read import read_directory
from control_plane.policy.files import MANIFEST_FILE, PolicyFiles
from control_plane.terminal import local, screen
from control_plane.terminal.output import writing


def add_tools(tools: Sequence[ListedTool], directory: Path, accept_grants: bool) -> None:
    files, target = read_directory(directory), directory / MANIFEST_FILE
    manifest = parse(files).bundle.manifest
    for tool in tools:
        if tool.name in manifest.tools:
            screen.note(f"Skipped {tool.name}: it is already declared.")
    if not (new := [tool for tool in tools if tool.name not in manifest.tools]):
        screen.say(f"There is nothing to add to {target}.")
        return
    if not accept_grants:
        _require_ungranted(new, manifest)
    text = with_tools(files.own[MANIFEST_FILE], new)
    _require_loading(files.model_copy(update={"own": files.own | {MANIFEST_FILE: text}}))
    _rewrite(target, text)
    screen.say(f"Added {counted(len(new), 'tool')} to {target}: {some_of(t.name for t in new)}.")
    screen.say("Each has `authority: execute`. Lower it where you can, then grant it to agents.")


def _require_ungranted(tools: Sequence[ListedTool], manifest: Manifest) -> None:
    """A grant that names a new tool outright was meant for it. Any other was not."""
    granted = [
        f"{tool.name} to {name} (by {grant})"
        for tool in tools
        for name, agent in manifest.agents.items()
        for grant in agent.tools
        if matches(grant, tool.name) and ("*" in grant or grant in manifest.tool_names)
    ]
    if granted:
        fix = "Narrow those grants, or pass --accept-grants."
        raise Conflict(f"Nothing was written: it would grant {some_of(granted)}. {fix}")


def _require_loading(files: PolicyFiles) -> None:
    try:
        compile_policy(files, engines_for(local.read_settings()))
    except BadPolicy as error:
        raise Refusal(f"Nothing was written: the result would not load.\n{error}") from None


def _rewrite(target: Path, text: str) -> None:
    """In the file's own conventions, so that a diff shows only the new lines."""
    old = target.read_bytes().decode()
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    with writing(target) as file:
        os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
        file.write(mark + (text.replace("\n", "\r\n") if "\r\n" in old else text))
