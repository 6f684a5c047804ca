"""The proxy put together, and the two ways to serve it."""

import signal
import socket
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import uvicorn
from mcp import stdio_server
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings

from control_plane.features.mcp_proxy.changes import AnnouncingServer
from control_plane.features.mcp_proxy.homes import Homes
from control_plane.features.mcp_proxy.runs import Runs
from control_plane.features.mcp_proxy.sources import Sources
from control_plane.features.mcp_proxy.tools import Tools
from control_plane.features.mcp_proxy.upstreams import Upstreams

if TYPE_CHECKING:
    from control_plane.features.mcp_proxy.authentication import Authentication

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_SECONDS_TO_FINISH = 5


async def proxy_for(upstreams: Upstreams, runs: Runs, wait: float) -> Server[Any]:
    """A method that has no handler here does not exist for the client."""
    has, homes = await upstreams.capabilities(), Homes(upstreams)
    tools, sources = Tools(upstreams, homes, runs, wait), Sources(upstreams, homes, runs, wait)
    return AnnouncingServer(
        "esclusa",
        upstreams.changes,
        version=version("esclusa"),
        on_list_tools=tools.list if has.tools else None,
        on_call_tool=tools.call if has.tools else None,
        on_list_resources=sources.list_resources if has.resources else None,
        on_list_resource_templates=sources.list_templates if has.resources else None,
        on_read_resource=sources.read_resource if has.resources else None,
        on_list_prompts=sources.list_prompts if has.prompts else None,
        on_get_prompt=sources.get_prompt if has.prompts else None,
        # Only the body is judged and forwarded, so `Mcp-Param-*` headers are not worth a listing.
        get_tool_input_schema=lambda _: None,
    )


async def serve_stdio(proxy: Server[Any]) -> None:
    # A thread that reads standard input cannot be cancelled, so Ctrl-C would wait for a line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    async with stdio_server() as (reader, writer):
        await proxy.run(reader, writer, proxy.create_initialization_options())


async def serve_http(
    proxy: Server[Any],
    listener: socket.socket,
    names: Sequence[str],
    authentication: "Authentication | None",
) -> None:
    """It answers only to loopback and `names`, so that no web page can call it through DNS."""
    hosts = [f"{name}{port}" for name in (*_LOOPBACK, *names) for port in ("", ":*")]
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    app = (
        authentication.app(proxy, security)
        if authentication
        else proxy.streamable_http_app(transport_security=security)
    )
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    await uvicorn.Server(config).serve([listener])
