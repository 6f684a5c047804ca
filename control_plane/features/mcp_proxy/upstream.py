"""The MCP server behind the proxy. Every request to it ends, and fails in one way only."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.abc import TaskGroup, TaskStatus
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from control_plane.features.mcp_proxy.listing import skip_malformed_tools

PageT = TypeVar("PageT", bound=types.PaginatedResult)

_LARGEST_MESSAGE = 32 * 2**20
_MOST_PAGES = 1000


class UpstreamError(Exception):
    pass


@dataclass(frozen=True)
class Command:
    words: Sequence[str]

    # The process has ended, so the next request starts another.
    lost = (ConnectionClosedError,)

    def transport(self) -> Any:
        """With the key, the server could report results and spend budgets as the agent."""
        kept = {k: v for k, v in os.environ.items() if not k.upper().startswith("ESCLUSA_")}
        program, *arguments = self.words
        return stdio_client(StdioServerParameters(command=program, args=arguments, env=kept))


@dataclass(frozen=True)
class Endpoint:
    url: str
    headers: Mapping[str, str] = field(repr=False)

    # A broken connection costs one request. A forgotten session would cost all the later ones.
    lost = (SessionNotFoundError,)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        is_local = httpx2.URL(self.url).host in ("127.0.0.1", "::1", "localhost")
        async with (
            httpx2.AsyncClient(headers=self.headers, timeout=None, trust_env=not is_local) as http,
            streamable_http_client(
                self.url,
                http_client=http,
                max_sse_event_size=_LARGEST_MESSAGE,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams


Address = Command | Endpoint


@asynccontextmanager
async def reaching(address: Address, timeout: float) -> AsyncIterator["Upstream"]:
    try:
        async with anyio.create_task_group() as tasks:
            yield Upstream(address, timeout, tasks)
            tasks.cancel_scope.cancel()
    except ExceptionGroup as group:
        raise _first_of(group) from None


class Upstream:
    """Connects when it is first asked. It never sends a request twice."""

    def __init__(self, address: Address, timeout: float, tasks: TaskGroup) -> None:
        self._address, self._timeout, self._tasks = address, timeout, tasks
        self._connection: tuple[Client, anyio.Event] | None = None
        self._connecting = anyio.Lock()

    async def capabilities(self) -> types.ServerCapabilities:
        async with self.asking() as client:
            return client.server_capabilities

    async def tools(self) -> dict[str, types.Tool]:
        pages = await self.pages(Client.list_tools)
        return {tool.name: tool for page in pages for tool in page.tools}

    async def pages(self, listing: Callable[..., Awaitable[PageT]]) -> list[PageT]:
        async with self.asking() as client:
            pages = [await listing(client)]
            while cursor := pages[-1].next_cursor:
                if len(pages) == _MOST_PAGES:
                    raise ValueError(f"its list goes on past {_MOST_PAGES} pages")
                pages.append(await listing(client, cursor=cursor))
        return pages

    @asynccontextmanager
    async def asking(self) -> AsyncIterator[Client]:
        """Whatever goes wrong inside, time running out included, is an `UpstreamError`."""
        released = None
        try:
            with anyio.fail_after(self._timeout):
                client, released = await self._connected()
                yield client
        except TimeoutError:
            raise UpstreamError(f"The MCP server did not answer in {self._timeout:g} s.") from None
        except Exception as error:
            if released and isinstance(error, self._address.lost):
                released.set()
            cause = _first_of(error)
            message = str(cause).rstrip(".") or type(cause).__name__
            raise UpstreamError(f"The MCP server failed: {message}.") from error

    async def _connected(self) -> tuple[Client, anyio.Event]:
        async with self._connecting:
            if self._connection is None or self._connection[1].is_set():
                released = anyio.Event()
                self._connection = await self._tasks.start(self._hold, released), released
            return self._connection

    async def _hold(self, released: anyio.Event, task_status: TaskStatus[Client]) -> None:
        """A client must be closed by the task that opened it, and requests come and go."""
        transport = self._address.transport()
        async with Client(
            transport, cache=None, validate_tool_results=False, middleware=[skip_malformed_tools]
        ) as client:
            task_status.started(client)
            await released.wait()


def _first_of(error: Exception) -> Exception:
    return _first_of(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
