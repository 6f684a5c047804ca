"""Where an MCP server is, and how to open a transport to it."""

import os
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
from mcp import MCPError, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from control_plane.features.mcp_proxy.failures import first_of

_LARGEST_MESSAGE = 32 * 2**20


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: Path | None = None
    hidden: Collection[str] = ()
    """Variables that it does not inherit, since they hold another server's secrets."""

    def transport(self) -> Any:
        """With the key, the server could report results and spend budgets as the agent."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith("ESCLUSA_") and name not in self.hidden
        }
        program, *arguments = self.words
        env = inherited | dict(self.env)
        cwd = self.cwd and str(self.cwd)
        return stdio_client(
            StdioServerParameters(command=program, args=arguments, env=env, cwd=cwd)
        )

    def directories(self) -> list[Path]:
        """Those that its arguments name."""
        named = (os.path.expanduser(word) for word in self.words[1:] if word)  # noqa: PTH111
        paths = (Path(self.cwd or "", each) for each in named)
        return [path.resolve() for path in paths if os.path.isdir(path)]  # noqa: PTH112


@dataclass(frozen=True)
class Endpoint:
    url: str
    headers: Mapping[str, str] = field(repr=False)
    auth: httpx2.Auth | None = field(default=None, repr=False)
    is_sse: bool = False
    """The transport that streamable HTTP replaced."""

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        if self.is_sse:
            async with sse_client(
                self.url,
                httpx_client_factory=lambda *_, **__: self._http(),
                max_sse_event_size=_LARGEST_MESSAGE,
            ) as streams:
                yield streams
            return
        async with (
            self._http() as http,
            _naming_the_status(http),
            streamable_http_client(
                self.url,
                http_client=http,
                max_sse_event_size=_LARGEST_MESSAGE,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    def directories(self) -> list[Path]:
        return []

    def _http(self) -> httpx2.AsyncClient:
        is_local = httpx2.URL(self.url).host in ("127.0.0.1", "::1", "localhost")
        return httpx2.AsyncClient(
            headers=self.headers, auth=self.auth, timeout=None, trust_env=not is_local
        )


Address = Command | Endpoint


@asynccontextmanager
async def _naming_the_status(http: httpx2.AsyncClient) -> AsyncIterator[None]:
    """For a server that will not start a session. The SDK words a 401 as it does a 502."""
    status = None

    async def note(response: httpx2.Response) -> None:
        nonlocal status
        status = response.is_error and f"HTTP {response.status_code} {response.reason_phrase}"

    http.event_hooks["response"].append(note)
    try:
        yield
    except Exception as error:
        if status and isinstance(cause := first_of(error), MCPError):
            raise ConnectionError(f"{cause.message.rstrip('.')} ({status})") from cause
        raise
