"""`esclusa claude-code`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from control_plane.domain.errors import Refusal
from control_plane.domain.model import JsonObject
from control_plane.features.claude_code.model import EVENTS
from control_plane.terminal import screen
from esclusa.endpoint import checked_url
from esclusa.errors import EsclusaError

app = typer.Typer(name="claude-code", help="Put Claude Code under a gateway's policy.")

_GATES = ("UserPromptSubmit", "PreToolUse")
"""A fault must block these. To block `Stop` would make Claude answer again without end."""
_SECONDS = 30
_THIS_PROGRAM = [sys.executable, "-I", "-S", str(Path(__file__).with_name("hook.py"))]


@app.command()
def settings(
    url: Annotated[
        str | None, typer.Option(help="The gateway's address.", show_default="ESCLUSA_URL")
    ] = None,
    command: Annotated[
        bool,
        typer.Option(
            "--command",
            help="Use a command hook: before Claude Code 2.1.295, or on a private address.",
        ),
    ] = False,
    program: Annotated[
        str | None,
        typer.Option(
            help="The command hook's program, such as esclusa-hook. Implies --command.",
            show_default="this installation's",
        ),
    ] = None,
) -> None:
    """Print the hooks for Claude Code's settings.json. They take their key from ESCLUSA_KEY."""
    try:
        gateway = str(checked_url(url).copy_with(userinfo=b"", query=None, fragment=None))
    except EsclusaError as error:
        raise Refusal(str(error)) from None
    if command and not program:
        program = shlex.join(_THIS_PROGRAM)
    address = f"{gateway.rstrip('/')}/hooks/claude-code"
    hooks = {event: [{"hooks": [_hook(event, address, program)]}] for event in EVENTS}
    screen.print_json({"hooks": hooks})
    if not program:
        screen.note("Before Claude Code 2.1.295 these hooks fail open. There, add --command.")


def _hook(event: str, address: str, program: str | None) -> JsonObject:
    url = f"{address}?event={event}"
    common = {"timeout": _SECONDS} | ({"onFailure": "block"} if event in _GATES else {})
    if program:  # only 2 blocks, and a program that is missing would exit with 127
        line = f"{program} {shlex.quote(url)} || exit {2 if event in _GATES else 1}"
        return {"type": "command", "command": line, **common}
    key = {"headers": {"Authorization": "Bearer $ESCLUSA_KEY"}, "allowedEnvVars": ["ESCLUSA_KEY"]}
    return {"type": "http", "url": url, **key, **common}
