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
from control_plane.features.tool_import.tool_entries import NEW_AGENT, new_manifest, with_tools
from control_plane.features.tool_import.tool_lists import ListedTool
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.layout import is_policy_file
from control_plane.policy.directory.parse import parse
from control_plane.policy.directory.read import read_directory, shipped_rules
from control_plane.policy.files import MANIFEST_FILE, PolicyFiles
from control_plane.terminal import local, screen
from control_plane.terminal.output import writing


def add_tools(tools: Sequence[ListedTool], directory: Path, accept_grants: bool) -> None:
    if _has_no_policy(directory):
        _start(tools, directory)
        return
    files, target = read_directory(directory), directory / MANIFEST_FILE
    manifest = parse(files).bundle.manifest
    if known := [tool.name for tool in tools if tool.name in manifest.tools]:
        screen.note(f"Skipped {some_of(known)}: already declared. --check shows what has changed.")
    if not (new := [tool for tool in tools if tool.name not in manifest.tools]):
        screen.say(f"There is nothing to add to {target}.")
        return
    if not accept_grants:
        require_ungranted(new, manifest)
    text = with_tools(files.own[MANIFEST_FILE], new)
    require_loading(files, text)
    rewrite(target, text)
    say_added(new, target)


def say_added(tools: Sequence[ListedTool], target: Path) -> None:
    screen.say(f"Added {counted(len(tools), 'tool')} to {target}.")
    _say_settings(tools)
    screen.say("An agent may call one once it is in that agent's `tools`.")


def _has_no_policy(directory: Path) -> bool:
    if not directory.is_dir():
        return not os.path.lexists(directory)
    return not any(is_policy_file(entry.name) for entry in directory.glob("[!.]*"))


def _start(tools: Sequence[ListedTool], directory: Path) -> None:
    text, target = new_manifest(tools), directory / MANIFEST_FILE
    require_loading(PolicyFiles(own={}, shipped=shipped_rules()), text)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with target.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise Refusal(f"Cannot write to {directory}: {error.strerror}.") from None
    screen.say(f"Wrote {target}, where the agent `{NEW_AGENT}` has {counted(len(tools), 'tool')}.")
    _say_settings(tools)


def _say_settings(tools: Sequence[ListedTool]) -> None:
    for authority in ("read", "write", "execute"):
        if names := [tool.name for tool in tools if tool.authority == authority]:
            screen.entry(authority, some_of(names), indent=2)
    if any(tool.authority == "execute" for tool in tools):
        screen.say("`execute` is the most that a tool can have. Lower it where you can.")
    if once := [tool for tool in tools if tool.authority != "read" and not tool.repeatable]:
        screen.say(
            f"A run may not repeat a call of {some_of(tool.name for tool in once)}. "
            "Where it should, set `repeatable: true`, or run this with --update --repeatable GLOB."
        )
    if claimed := [
        t.name for t in once if t.hints.get("idempotentHint") or t.hints.get("readOnlyHint")
    ]:
        screen.say(
            f"The server claims that a repeat is harmless for {some_of(claimed)}. "
            "For a tool that is not yet declared, --trust-hints takes its word."
        )


def require_ungranted(tools: Sequence[ListedTool], manifest: Manifest) -> None:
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


def require_loading(files: PolicyFiles, manifest: str) -> None:
    files = files.model_copy(update={"own": files.own | {MANIFEST_FILE: manifest}})
    try:
        compile_policy(files, engines_for(local.read_settings()))
    except BadPolicy as error:
        raise Refusal(f"Nothing was written: the result would not load.\n{error}") from None


def rewrite(target: Path, text: str) -> None:
    """In the file's own conventions, so that a diff shows only what changed."""
    old = target.read_bytes().decode()
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    with writing(target) as file:
        os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
        file.write(mark + (text.replace("\n", "\r\n") if "\r\n" in old else text))
