"""`esclusa tools`."""

from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from control_plane.domain.errors import Refusal
from control_plane.domain.visible import visible
from control_plane.features.mcp_proxy import upstream_options as mcp_upstream
from control_plane.policy.files import MANIFEST_FILE
from control_plane.terminal import screen

if TYPE_CHECKING:
    from control_plane.features.tool_import.tool_lists import ToolList

app = typer.Typer(name="tools", help="Declare tools in a policy directory.")


class _EndsInCommand(TyperCommand):
    """The parser drops `--`, and then a command of one word would pass for a file."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


@app.command("import", cls=_EndsInCommand)
def import_tools(
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", exists=True, allow_dash=True, help="JSON or JSON Lines; - is stdin."
        ),
    ] = None,
    into: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help=f"Add them to its {MANIFEST_FILE}, or start one."),
    ] = None,
    read: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Tools that only read, as 'get_*'.")
    ] = None,
    write: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Tools that change something.")
    ] = None,
    accept_grants: Annotated[
        bool, typer.Option("--accept-grants", help="Add those that an agent's pattern covers too.")
    ] = False,
    url: mcp_upstream.Url = None,
    headers: mcp_upstream.Headers = None,
    timeout: mcp_upstream.Timeout = mcp_upstream.DEFAULT_TIMEOUT,
) -> None:
    """Write manifest entries from an OpenAI, Anthropic, Gemini or MCP tool list, or an MCP server.

    FILE may also hold recorded conversations that list their tools.
    Name the server with --upstream URL, or end the line with -- and its command.
    """
    # These imports are slow, and the other commands should not pay for them.
    from control_plane.features.tool_import.tool_entries import tools_block
    from control_plane.features.tool_import.tool_lists import tools_in

    command = context.meta["command"]
    if bool(file) == bool(command or url):
        raise typer.BadParameter("give one of FILE, `-- COMMAND…` and `--upstream URL`")
    if file:
        listed = _read(file)
    else:
        address = mcp_upstream.address_of(command, url, headers)
        listed = tools_in(mcp_upstream.tools_at(address, timeout))
    for note in listed.notes:
        screen.note(note)
    tools = listed.with_authorities(_patterns(read), _patterns(write))
    if into:
        from control_plane.features.tool_import.manifest_edit import add_tools

        add_tools(tools, into, accept_grants)
    else:
        print(*map(visible, tools_block(tools)), sep="\n")


def _patterns(given: list[str] | None) -> list[str]:
    return [pattern.strip() for listed in given or () for pattern in listed.split(",")]


def _read(path: Path) -> "ToolList":
    from control_plane.features.tool_import.recorded_tools import holds_recordings, recorded_tools
    from control_plane.features.tool_import.tool_lists import read_tool_list
    from control_plane.policy.recordings.conversations import opened

    name = "<stdin>" if str(path) == "-" else str(path)
    with opened(path) as given:
        file = given if given.seekable() else StringIO(given.read())
        if holds_recordings(file):
            return recorded_tools(name, file)
        text = file.read()
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Refusal(f"{name}: This is not UTF-8. Save the file as UTF-8.") from None
    return read_tool_list(name, text)
