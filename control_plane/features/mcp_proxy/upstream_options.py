"""How a command line names an MCP server, and how a command reaches it."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from control_plane.domain.errors import Invalid, Refusal
from control_plane.domain.model import JsonObject

if TYPE_CHECKING:
    from control_plane.features.mcp_proxy.upstream import Address, Upstream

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


def address_of(
    command: Sequence[str] | None, url: str | None, headers: Sequence[str] | None
) -> "Address":
    if find_spec("mcp") is None:
        raise Refusal("This needs the extra `mcp`. In a checkout, run: pip install '.[mcp]'")
    from control_plane.features.mcp_proxy.upstream import Command, Endpoint

    if command and not url:
        if headers:
            raise Invalid("--header", "it goes to a URL, so give --upstream instead of a command")
        return Command(command)
    if command or not url:
        raise Refusal("Name one MCP server, with either `-- COMMAND…` or `--upstream URL`.")
    if not url.startswith(("http://", "https://")):
        raise Invalid("--upstream", "write it like https://example.com/mcp")
    return Endpoint(url, dict(map(_header, headers or ())))


@asynccontextmanager
async def reach(address: "Address", timeout: float) -> AsyncIterator["Upstream"]:
    from control_plane.features.mcp_proxy.upstream import UpstreamError, reaching

    try:
        async with reaching(address, timeout) as upstream:
            yield upstream
    except UpstreamError as error:
        raise Refusal(str(error)) from None


def tools_at(address: "Address", timeout: float) -> list[JsonObject]:
    async def fetch() -> list[JsonObject]:
        async with reach(address, timeout) as upstream:
            tools = (await upstream.tools()).values()
        return [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]

    return asyncio.run(fetch())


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
