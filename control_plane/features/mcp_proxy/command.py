"""`esclusa mcp-proxy`."""

import asyncio
import logging
from typing import TYPE_CHECKING, Annotated, Any

import typer

from control_plane.domain.errors import Invalid
from control_plane.features.mcp_proxy import upstream_options as mcp_upstream
from control_plane.terminal import screen
from control_plane.terminal.listening import listen, url_of
from control_plane.terminal.options import Tenant
from control_plane.terminal.remote import connect
from esclusa import AsyncEsclusa

if TYPE_CHECKING:
    from mcp.server import Server


def mcp_proxy(
    command: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- COMMAND…]", help="Starts a stdio MCP server."),
    ] = None,
    url: mcp_upstream.Url = None,
    headers: mcp_upstream.Headers = None,
    timeout: mcp_upstream.Timeout = mcp_upstream.DEFAULT_TIMEOUT,
    wait: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for an approval.")
    ] = 0,
    user: Annotated[str, typer.Option(help="Who the runs act for.")] = "mcp",
    roles: Annotated[
        list[str] | None, typer.Option("--role", help="A role of the runs; may be repeated.")
    ] = None,
    tenant: Tenant = None,
    agent: Annotated[str | None, typer.Option(help="Needed unless the key pins it.")] = None,
    run_id: Annotated[str | None, typer.Option(help="For requests that name no run.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve HTTP at /mcp instead of stdio.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="Listen here instead of on loopback.")] = None,
    names: Annotated[
        list[str] | None,
        typer.Option("--allow-host", help="A name that clients use for it; may be repeated."),
    ] = None,
) -> None:
    """Stand in front of an MCP server, and let through only what the gateway allows."""
    address = mcp_upstream.address_of(command, url, headers)
    if port is None and (host or names):
        raise Invalid("--port", "--host and --allow-host are for HTTP, so give it too")
    from control_plane.features.mcp_proxy.runs import Runs
    from control_plane.features.mcp_proxy.server import proxy_for, serve_stdio

    async def serve() -> None:
        gateway = connect()
        client = AsyncEsclusa(str(gateway.url), gateway.key)
        async with client as esclusa, mcp_upstream.reach(address, timeout) as upstream:
            runs = Runs(esclusa, run_id, user, tenant=tenant, agent=agent, roles=roles)
            proxy = await proxy_for(upstream, runs, wait)
            await (_listen(proxy, host, port, names) if port else serve_stdio(proxy))

    logging.getLogger().addHandler(_Notes())
    asyncio.run(serve())


async def _listen(
    proxy: "Server[Any]", host: str | None, port: int, names: list[str] | None
) -> None:
    from control_plane.features.mcp_proxy.server import serve_http

    with listen(host or "127.0.0.1", port) as listener:
        screen.note(f"Serving MCP at {url_of(listener)}/mcp")
        await serve_http(proxy, listener, names or ())


class _Notes(logging.Handler):
    """The MCP server wrote much of what is logged, and standard output is the protocol's."""

    def emit(self, record: logging.LogRecord) -> None:
        screen.note(f"esclusa: {self.format(record)}")
