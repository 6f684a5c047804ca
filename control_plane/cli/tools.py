"""`esclusa tools`."""

from pathlib import Path
from typing import Annotated

import typer

from control_plane.cli import terminal
from control_plane.core.errors import Refusal
from control_plane.core.policy import MANIFEST_FILE

app = typer.Typer(name="tools", help="Declare tools in a policy directory.")


@app.command("import")
def import_tools(
    file: Annotated[
        typer.FileText,
        typer.Argument(
            metavar="FILE", encoding="utf-8-sig", help="JSON or JSON Lines; - is stdin."
        ),
    ],
    into: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"Add them to its {MANIFEST_FILE}.")
    ] = None,
    accept_grants: Annotated[
        bool, typer.Option("--accept-grants", help="Add those that an agent's pattern covers too.")
    ] = False,
) -> None:
    """Write manifest entries from an OpenAI, Anthropic or MCP tool list."""
    # These imports are slow, and the other commands should not pay for them.
    from control_plane.loading.tool_entries import tools_block
    from control_plane.loading.tool_lists import read_tool_list

    name = getattr(file, "name", "<stdin>")
    try:
        listed = read_tool_list(name, file.read())
    except UnicodeDecodeError:
        raise Refusal(f"{name}: This is not UTF-8. Save the file as UTF-8.") from None
    for note in listed.notes:
        terminal.note(note)
    if into:
        from control_plane.cli.manifest_edit import add_tools

        add_tools(listed.tools, into, accept_grants)
    else:
        print(*map(terminal.visible, tools_block(listed.tools)), sep="\n")
