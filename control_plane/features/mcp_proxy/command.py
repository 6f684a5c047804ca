"""`esclusa mcp-proxy`."""

import asyncio
import socket
from typing import Annotated

import typer

from control_plane.domain.errors import Invalid
from control_plane.features.mcp_proxy import exposure
from control_plane.features.mcp_proxy import upstream_options as mcp_upstream
from control_plane.terminal import screen
from control_plane.terminal.listening import listen, url_of
from control_plane.terminal.options import Tenant
from control_plane.terminal.remote import connect
from esclusa import AsyncEsclusa

_USER = "mcp"


def mcp_proxy(
    command: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- COMMAND…]", help="Starts a stdio MCP server."),
    ] = None,
    config: mcp_upstream.Config = None,
    url: mcp_upstream.Url = None,
    headers: mcp_upstream.Headers = None,
    timeout: mcp_upstream.Timeout = mcp_upstream.DEFAULT_TIMEOUT,
    wait: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for an approval.")
    ] = 0,
    user: Annotated[
        str | None, typer.Option(help="Who the runs act for.", show_default=_USER)
    ] = None,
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
    authenticate: Annotated[
        bool,
        typer.Option("--authenticate", help="Require a token from ESCLUSA_OIDC_ISSUER."),
    ] = False,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where clients reach it: its tokens' audience."),
    ] = None,
    scopes: Annotated[
        list[str] | None, typer.Option("--scope", help="For clients to ask for; may be repeated.")
    ] = None,
    role_claims: Annotated[
        list[str] | None,
        typer.Option(
            "--roles-claim", help="Holds the roles; may be repeated.", show_default="roles, groups"
        ),
    ] = None,
) -> None:
    """Stand in front of MCP servers, and let through only what the gateway allows."""
    servers = mcp_upstream.servers_of(config, command, url, headers)
    if port is None and (host or names or authenticate):
        raise Invalid("--port", "--host, --allow-host and --authenticate are for HTTP, so give it")
    if not authenticate and (public_url or scopes or role_claims):
        raise Invalid("--authenticate", "--public-url, --scope and --roles-claim need it")
    if authenticate and (user or roles):
        raise Invalid("--authenticate", "the token says who it is, so give no --user or --role")
    from control_plane.features.mcp_proxy.runs import Identity, Runs
    from control_plane.features.mcp_proxy.server import proxy_for, serve_http, serve_stdio

    gateway, host, hosts = connect(), host or "127.0.0.1", list(names or ())
    identity = Identity(user or _USER, tuple(roles or ()), tenant, agent)
    authentication = None
    if authenticate and port:
        from control_plane.features.mcp_proxy.authentication import Authentication

        public_url = public_url or exposure.likely_url(host, port, hosts)
        hosts.append(exposure.host_in(public_url))
        authentication = Authentication(public_url, scopes or (), role_claims or (), identity)

    async def serve() -> None:
        async with (
            AsyncEsclusa(str(gateway.url), gateway.key) as esclusa,
            mcp_upstream.reach(servers, timeout, is_shared=bool(port)) as upstreams,
        ):
            runs = Runs(esclusa, run_id, None if authenticate else identity)
            proxy = await proxy_for(upstreams, runs, wait)
            if port is None:
                await serve_stdio(proxy)
                return
            with listen(host, port) as listener:
                _announce(listener, public_url, identity.user)
                upstreams.start()
                await serve_http(proxy, listener, hosts, authentication)

    asyncio.run(serve())


def _announce(listener: socket.socket, audience: str | None, user: str) -> None:
    screen.note(f"Serving MCP at {url_of(listener)}/mcp")
    if audience:
        screen.note(f"Clients must use {audience}, and sign in. Change it with --public-url.")
    elif warning := exposure.warning_for(listener.getsockname()[0], user):
        screen.note(warning)
