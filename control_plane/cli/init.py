"""`esclusa init`."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from control_plane.domain.errors import Conflict, Refusal
from control_plane.terminal.screen import bold, say
from esclusa.endpoint import DEFAULT_URL

STARTER = Path(__file__).with_name("starter")
CODING_AGENT = Path(__file__).with_name("coding_agent")

_FIRST_STEP = {
    "tenantId": "acme",
    "agent": "support",
    "userOrEvent": "user:42",
    "toolCalls": [{"name": "get_order", "arguments": {"order_id": "A-1"}}],
}


def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is missing.")],
    template: Annotated[
        Literal["starter", "coding-agent"], typer.Option(help="The policy to start from.")
    ] = "starter",
    workspace: Annotated[
        Path | None,
        typer.Option(help="Where a coding agent works.", show_default="the current directory"),
    ] = None,
) -> None:
    """Write a policy directory that works at once."""
    if workspace and template == "starter":
        raise Refusal("--workspace goes with --template coding-agent.")
    source = STARTER if template == "starter" else CODING_AGENT
    files = {directory / file.name: file.read_bytes() for file in sorted(source.iterdir())}
    if source == CODING_AGENT:
        workspace = (workspace or Path()).expanduser().resolve()
        files[directory / "data.yaml"] = _set_to(workspace, files[directory / "data.yaml"])
    if taken := [str(path) for path in files if os.path.lexists(path)]:
        raise Conflict(f"This would overwrite {', '.join(taken)}. Choose another directory.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            with path.open("xb") as file:
                file.write(content)
            say(f"Wrote {path}")
    except OSError as error:
        message = f"Cannot write to {directory}: {error.strerror}. Choose another directory."
        raise Refusal(message) from None
    _say_what_is_next(directory, workspace)


def _set_to(workspace: Path, data: bytes) -> bytes:
    pattern = re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", str(workspace))
    value = json.dumps(pattern, ensure_ascii=False).encode(errors="replace")
    return re.sub(rb"(?m)^workspace: .*", lambda _: b"workspace: " + value, data)


def _say_what_is_next(directory: Path, workspace: Path | None) -> None:
    if workspace:
        say(f"The workspace is {workspace}. It is set in data.yaml.")
        if directory.resolve().is_relative_to(workspace):
            say("The agent can edit what is in it. Move the policy out before you rely on it.")
    say()
    say(bold("Start a gateway. The first time, it prints an admin key:"))
    say(f"  esclusa serve --policies {shlex.quote(str(directory))}")
    say()
    if workspace:
        say(bold("In another terminal, make Claude Code a key, and print its settings:"))
        say("  export ESCLUSA_KEY=esk_...")
        say("  esclusa keys create dev-laptop --role agent --tenant acme --agent coder")
        say("  esclusa claude-code settings")
        say("Then start claude with that key, not the admin's, in ESCLUSA_KEY.")
        return
    say(bold("In another terminal, ask for a decision and find its run:"))
    say("  export ESCLUSA_KEY=esk_...")
    say(f'  curl {DEFAULT_URL}/evaluate -H "Authorization: Bearer $ESCLUSA_KEY" \\')
    say(f"    -d '{json.dumps(_FIRST_STEP, separators=(',', ':'))}'")
    say("  esclusa runs list")
