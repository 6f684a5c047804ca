"""An MCP server behind the proxy. Every request to it ends, and fails in one way only."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp import Client, MCPError, types
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from control_plane.features.mcp_proxy.addresses import Address, Endpoint
from control_plane.features.mcp_proxy.connection import Announce, Connection
from control_plane.features.mcp_proxy.failures import Lost, NeverRan, UpstreamError, first_of
from control_plane.features.mcp_proxy.listing import Listing, T
from control_plane.features.mcp_proxy.names import prefix_of
from control_plane.features.mcp_proxy.roots import Roots, within

MOST_CONNECTIONS = 32
_SECONDS_IDLE = 600


@dataclass(eq=False)
class Upstream:
    """Connects when it is first asked. Only a listing is ever sent twice."""

    name: str
    address: Address
    timeout: float
    tasks: TaskGroup
    announce: Announce
    is_shared: bool
    """It serves several clients. A server keeps one set of roots for each connection."""

    _connections: dict[Roots | None, Connection] = field(default_factory=dict)
    _connecting: anyio.Lock = field(default_factory=anyio.Lock)

    @property
    def prefix(self) -> str:
        return prefix_of(self.name)

    @property
    def title(self) -> str:
        return f"The MCP server {self.name}".rstrip()

    async def listed(self, listing: Listing[T], roots: Roots | None = None) -> list[T]:
        """Under the names that clients see."""
        try:
            items = await self._listed(listing, roots)
        except Lost:
            items = await self._listed(listing, roots)
        return [item.model_copy(update={"name": self.prefix + item.name}) for item in items]

    async def call(
        self, name: str, arguments: dict[str, Any] | None, roots: Roots | None, tell: ProgressFnT
    ) -> types.CallToolResult:
        """The time-out starts again at each report of progress."""
        clock = anyio.CancelScope()

        async def progressed(progress: float, total: float | None, message: str | None) -> None:
            clock.deadline = anyio.current_time() + self.timeout
            await tell(progress, total, message)

        async with self.asking(roots, clock) as client:
            own_name = name.removeprefix(self.prefix)
            return await client.call_tool(own_name, arguments, progress_callback=progressed)

    @asynccontextmanager
    async def asking(
        self, roots: Roots | None = None, clock: anyio.CancelScope | None = None
    ) -> AsyncIterator[Client]:
        """Whatever goes wrong inside, time running out included, is an `UpstreamError`."""
        clock = clock or anyio.CancelScope()
        clock.deadline = anyio.current_time() + self.timeout
        connection = client = None
        try:
            with clock:
                connection = await self._connection(roots)
                with connection.in_use():
                    client = await connection.client()
                    yield client
            if clock.cancelled_caught:
                raise TimeoutError
        except Exception as error:
            cause = first_of(error)
            if not (connection and client) or _was_turned_away(cause):
                raise NeverRan(self._said(cause)) from cause
            if self._is_lost(cause):
                connection.retire()
                raise Lost(self._said(cause)) from cause
            raise UpstreamError(self._said(cause)) from cause

    async def _listed(self, listing: Listing[T], roots: Roots | None) -> list[T]:
        async with self.asking(roots) as client:
            return await listing.read(client)

    async def _connection(self, roots: Roots | None) -> Connection:
        async with self._connecting:
            self._connections = {key: it for key, it in self._connections.items() if it.is_open}
            if not self.is_shared:
                return await self._sole_connection(roots)
            if roots is not None:
                roots = within(roots, self.address.directories())
                if roots not in self._connections:
                    self._make_room()
            # Put last, so that the one that has gone unused the longest comes first.
            found = self._connections.pop(roots, None)
            linger = math.inf if roots is None else _SECONDS_IDLE
            self._connections[roots] = found or self._open(roots, linger)
            return self._connections[roots]

    async def _sole_connection(self, roots: Roots | None) -> Connection:
        """A request that cannot tell its roots is served under the last that were told."""
        if found := self._connections.get(None):
            if roots is None or roots == found.roots:
                return found
            if found.roots is not None:
                try:
                    await found.change_roots(roots)
                except BaseException:
                    found.retire()  # it may still be working under the old ones
                    raise
                return found
            # A session says at its start whether it has roots.
            found.retire()
            await found.ended.wait()
        self._connections[None] = self._open(roots, math.inf)
        return self._connections[None]

    def _make_room(self) -> None:
        with_roots = [each for each in self._connections.values() if each.roots is not None]
        if len(with_roots) < MOST_CONNECTIONS:
            return
        if not (idle := [each for each in with_roots if not each.users]):
            raise ConnectionError(f"it is busy under {MOST_CONNECTIONS} other sets of roots")
        idle[0].retire()

    def _open(self, roots: Roots | None, linger: float) -> Connection:
        connection = Connection(roots, self.announce, linger)
        self.tasks.start_soon(connection.hold, self.address, self.timeout)
        return connection

    def _is_lost(self, cause: Exception) -> bool:
        """Over streamable HTTP, a broken connection costs one request, and a lost session all."""
        if not isinstance(self.address, Endpoint) or self.address.is_sse:
            return isinstance(cause, ConnectionClosedError)
        # Servers built on the TypeScript SDK's examples say it with a 400, and in words.
        is_in_words = isinstance(cause, MCPError) and "valid session" in cause.message.lower()
        return is_in_words or isinstance(cause, SessionNotFoundError)

    def _said(self, cause: Exception) -> str:
        if isinstance(cause, TimeoutError):
            return f"{self.title} did not answer in {self.timeout:g} s."
        return f"{self.title} failed: {str(cause).rstrip('.') or type(cause).__name__}."


def _was_turned_away(cause: Exception) -> bool:
    return isinstance(cause, MCPError) and cause.code == types.MISSING_REQUIRED_CLIENT_CAPABILITY
