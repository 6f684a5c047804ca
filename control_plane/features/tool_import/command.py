"""`esclusa tools`."""

from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from control_plane.domain.errors import Refusal
from control_plane.domain.model import JsonObject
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
    repeatable: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GLOB", help="Tools that a run may call twice with the same arguments."
        ),
    ] = None,
    trust_hints: Annotated[
        bool,
        typer.Option(
            "--trust-hints", help="Believe an MCP server's readOnlyHint and idempotentHint."
        ),
    ] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave every other tool out.")
    ] = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Show how they differ from --into, and exit 1 if they do."),
    ] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Show how they differ from --into, ask, and write it.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="With --update, remove the tools that are gone.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --update, do not ask.")] = False,
    accept_grants: Annotated[
        bool, typer.Option("--accept-grants", help="Add those that an agent's pattern covers too.")
    ] = False,
    config: mcp_upstream.Config = None,
    url: mcp_upstream.Url = None,
    headers: mcp_upstream.Headers = None,
    timeout: mcp_upstream.Timeout = mcp_upstream.DEFAULT_TIMEOUT,
) -> None:
    """Write manifest entries from an OpenAI, Anthropic, Gemini or MCP tool list, or an MCP server.

    FILE may also hold recorded conversations that list their tools.
    Name the server with --upstream URL, or end the line with -- and its command.
    With --config, every server's tools are read, and named SERVER__TOOL.
    """
    # These imports are slow, and the other commands should not pay for them.
    from control_plane.features.tool_import.choices import Choices
    from control_plane.features.tool_import.tool_entries import tools_block

    command = context.meta["command"]
    if bool(file) == bool(command or url or config):
        raise typer.BadParameter("give one of FILE, `-- COMMAND…`, `--upstream` and `--config`")
    if check and update:
        raise typer.BadParameter("give --check or --update, not both")
    if (check or update) and not into:
        raise typer.BadParameter("name the policy directory to compare with: --into DIR")
    if (prune or yes) and not update:
        raise typer.BadParameter("--prune and --yes go with --update")
    if file:
        listed = _read(file)
    else:
        servers = mcp_upstream.servers_of(config, command, url, headers)
        listed = _offered(mcp_upstream.tools_of(servers, timeout))
    for note in listed.notes:
        screen.note(note)
    choices = Choices(
        _patterns(only), _patterns(read), _patterns(write), _patterns(repeatable), trust_hints
    )
    if into and (check or update):
        from control_plane.features.tool_import.review import Review

        review = Review(into, listed, choices)
        review.show()
        if update:
            review.take_in(prune=prune, accept_grants=accept_grants, ask=not yes)
        elif review.drift or listed.is_partial:
            raise typer.Exit(1)
    elif into:
        from control_plane.features.tool_import.manifest_edit import add_tools

        add_tools(choices.applied(listed), into, accept_grants)
    else:
        print(*map(visible, tools_block(choices.applied(listed))), sep="\n")


def _patterns(given: list[str] | None) -> list[str]:
    return [pattern.strip() for listed in given or () for pattern in listed.split(",")]


def _offered(answers: dict[str, list[JsonObject] | Refusal]) -> "ToolList":
    """A server that is down says nothing of its tools, so none of them counts as gone."""
    from control_plane.features.mcp_proxy.names import prefix_of
    from control_plane.features.tool_import.tool_lists import tools_in

    up = {name: answer for name, answer in answers.items() if isinstance(answer, list)}
    failures = [str(answer) for name, answer in answers.items() if name not in up]
    if not up:
        raise Refusal("\n".join(failures))
    for failure in failures:
        screen.note(f"{failure} Its tools are left out.")
    listed = tools_in(list(up.values()))
    return replace(listed, prefixes=tuple(map(prefix_of, up)), is_partial=bool(failures))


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
