"""How a command line names MCP servers, and how a command reaches them."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from control_plane.domain.errors import Invalid, Refusal
from control_plane.domain.model import JsonObject
from control_plane.terminal import screen

if TYPE_CHECKING:
    from control_plane.features.mcp_proxy.addresses import Address
    from control_plane.features.mcp_proxy.upstreams import Upstreams

Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="An `mcpServers` file: all of them.")
]
Url = Annotated[
    str | None, typer.Option("--upstream", metavar="URL", help="A streamable HTTP MCP server.")
]
Headers = Annotated[
    list[str] | None,
    typer.Option(
        "--header",
        metavar="'NAME: VALUE'",
        help="Sent to --upstream; may be repeated. ${VARIABLE} is read from the environment.",
    ),
]
Timeout = Annotated[
    float, typer.Option(min=0.1, metavar="SECONDS", help="For each request to the MCP server.")
]

DEFAULT_TIMEOUT = 60
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+): *([ -~]*?) *", re.ASCII)


def servers_of(
    config: Path | None,
    command: Sequence[str] | None,
    url: str | None,
    headers: Sequence[str] | None,
) -> dict[str, "Address"]:
    """By name. A server that the command line gives is alone, and its name is empty."""
    if not all(map(find_spec, ("mcp", "json5"))):
        raise Refusal("This needs the extra `mcp`. In a checkout, run: pip install '.[mcp]'")
    if config is None:
        return {"": _address(command, url, headers)}
    if command or url or headers:
        raise Invalid("--config", "it names the servers, so give no command, URL or header too")
    from control_plane.features.mcp_proxy.config_file import read_config

    return read_config(config)


def _address(
    command: Sequence[str] | None, url: str | None, headers: Sequence[str] | None
) -> "Address":
    from control_plane.features.mcp_proxy.addresses import Command, Endpoint

    if command and not url:
        if headers:
            raise Invalid("--header", "it goes to a URL, so give --upstream instead of a command")
        return Command(command)
    if command or not url:
        raise Refusal(
            "Name one MCP server, with either `-- COMMAND…` or `--upstream URL`, "
            "or several with `--config FILE`."
        )
    if not url.startswith(("http://", "https://")):
        raise Invalid("--upstream", "write it like https://example.com/mcp")
    return Endpoint(url, dict(map(_header, headers or ())))


@asynccontextmanager
async def reach(
    servers: Mapping[str, "Address"], timeout: float, is_shared: bool = False
) -> AsyncIterator["Upstreams"]:
    from control_plane.features.mcp_proxy.failures import UpstreamError
    from control_plane.features.mcp_proxy.upstreams import reaching

    logging.getLogger().addHandler(notes := _Notes())
    try:
        async with reaching(servers, timeout, is_shared) as upstreams:
            yield upstreams
    except UpstreamError as error:
        raise Refusal(str(error)) from None
    finally:
        logging.getLogger().removeHandler(notes)


def tools_of(
    servers: Mapping[str, "Address"], timeout: float
) -> dict[str, list[JsonObject] | Refusal]:
    """For each server, its tools under the names that the proxy gives them, or why it failed."""
    from control_plane.features.mcp_proxy.failures import UpstreamError
    from control_plane.features.mcp_proxy.listing import TOOLS
    from control_plane.features.mcp_proxy.upstream import Upstream

    async def fetch(server: Upstream) -> list[JsonObject] | Refusal:
        try:
            tools = await server.listed(TOOLS)
        except UpstreamError as error:
            return Refusal(str(error))
        return [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]

    async def fetch_all() -> list[list[JsonObject] | Refusal]:
        async with reach(servers, timeout) as upstreams:
            return await asyncio.gather(*map(fetch, upstreams.all))

    return dict(zip(servers, asyncio.run(fetch_all()), strict=True))


class _Notes(logging.Handler):
    """The MCP server wrote much of what is logged, and standard output is the protocol's."""

    def emit(self, record: logging.LogRecord) -> None:
        # The SDK's client logs a traceback for each stray line that a server prints.
        is_about_a_server = record.name.startswith("mcp.client.")
        screen.note(f"esclusa: {record.getMessage() if is_about_a_server else self.format(record)}")


def _header(written: str) -> tuple[str, str]:
    """Every user of a machine can read a command line, so a secret is named, not written."""
    found = _HEADER.fullmatch(re.sub(r"\$\{(\w+)\}", _variable, written))
    if found is None:
        raise Invalid("--header", "write it like 'Authorization: Bearer ${TOKEN}', in ASCII")
    return found[1], found[2]


def _variable(reference: re.Match[str]) -> str:
    if not (value := os.environ.get(reference[1], "").strip()):
        raise Invalid("--header", f"the variable {reference[1]} is not set")
    return value
