"""`esclusa init`."""

import json
import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from control_plane.domain.errors import Conflict, Refusal
from control_plane.terminal.screen import bold, say
from esclusa.endpoint import DEFAULT_URL

STARTER = Path(__file__).with_name("starter")

_FIRST_STEP = {
    "tenantId": "acme",
    "agent": "support",
    "userOrEvent": "user:42",
    "toolCalls": [{"name": "get_order", "arguments": {"order_id": "A-1"}}],
}


def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is missing.")],
) -> None:
    """Write a starter policy directory that works at once."""
    files = {directory / file.name: file.read_bytes() for file in sorted(STARTER.iterdir())}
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
    _say_what_is_next(directory)


def _say_what_is_next(directory: Path) -> None:
    say()
    say(bold("Start a gateway. The first time, it prints an admin key:"))
    say(f"  esclusa serve --policies {shlex.quote(str(directory))}")
    say()
    say(bold("In another terminal, ask for a decision and find its run:"))
    say("  export ESCLUSA_KEY=esk_...")
    say(f'  curl {DEFAULT_URL}/evaluate -H "Authorization: Bearer $ESCLUSA_KEY" \\')
    say(f"    -d '{json.dumps(_FIRST_STEP, separators=(',', ':'))}'")
    say("  esclusa runs list")
