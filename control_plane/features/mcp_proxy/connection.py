"""One session with an MCP server, from its start to its end."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress

import anyio
from mcp import Client, MCPError, types
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.subscriptions import (
    PromptsListChanged,
    ResourcesListChanged,
    ServerEvent,
    ToolsListChanged,
)
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from control_plane.features.mcp_proxy.addresses import Address, Command
from control_plane.features.mcp_proxy.failures import first_of
from control_plane.features.mcp_proxy.listing import skip_malformed_tools
from control_plane.features.mcp_proxy.roots import Roots, as_result

Announce = Callable[[ServerEvent], Awaitable[None]]

CHANGES: dict[type, ServerEvent] = {
    types.ToolListChangedNotification: ToolsListChanged(),
    types.PromptListChangedNotification: PromptsListChanged(),
    types.ResourceListChangedNotification: ResourcesListChanged(),
}

_SECONDS_TO_ASK_FOR_ROOTS = 0.5
_SECONDS_TO_APPLY_ROOTS = 0.2
_SECONDS_BEFORE_LISTENING_AGAIN = 5


class Connection:
    """A client must be closed by the task that opened it, so `hold` runs beside the requests."""

    def __init__(self, roots: Roots | None, announce: Announce, linger: float) -> None:
        self.roots, self._announce, self._linger = roots, announce, linger
        self.users = 0
        self.ended = anyio.Event()
        self._ready, self._has_asked = anyio.Event(), anyio.Event()
        self._outcome: Client | Exception = ConnectionError("it has stopped")
        self._life = anyio.CancelScope()

    @property
    def is_open(self) -> bool:
        return self._linger > 0 and not self._life.cancel_called

    async def hold(self, address: Address, timeout: float) -> None:
        try:
            with anyio.fail_after(timeout) as starting:
                async with AsyncExitStack() as stack:
                    client = await self._connect(address, stack)
                    await self._let_roots_apply(client)
                    starting.deadline = math.inf
                    self._outcome = client
                    self._ready.set()
                    with self._life:
                        await self._listen(client)
                        await anyio.sleep_forever()
        except Exception as error:
            self._outcome = error
        finally:
            self._linger = 0
            self._ready.set()
            self.ended.set()

    async def client(self) -> Client:
        await self._ready.wait()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.users += 1
        self._life.deadline = math.inf
        try:
            yield
        finally:
            self.users -= 1
            self._end_when_idle()

    def retire(self) -> None:
        """The requests that are under way may finish."""
        self._linger = 0
        self._end_when_idle()

    async def change_roots(self, roots: Roots) -> None:
        client = await self.client()
        self.roots, self._has_asked = roots, anyio.Event()
        if client.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            await client.session.send_notification(types.RootsListChangedNotification())
            await self._let_roots_apply(client)

    def _end_when_idle(self) -> None:
        if not self.users:
            self._life.deadline = anyio.current_time() + self._linger

    async def _connect(self, address: Address, stack: AsyncExitStack) -> Client:
        """Some older servers exit when their first request asks which revisions they know."""
        try:
            return await stack.enter_async_context(self._client_for(address, "auto"))
        except Exception as error:
            has_exited = isinstance(first_of(error), ConnectionClosedError)
            if not (has_exited and isinstance(address, Command)):
                raise
        return await stack.enter_async_context(self._client_for(address, "legacy"))

    def _client_for(self, address: Address, mode: str) -> Client:
        return Client(
            address.transport(),
            mode=mode,
            cache=None,
            validate_tool_results=False,
            middleware=[skip_malformed_tools],
            message_handler=self._hear,
            list_roots_callback=None if self.roots is None else self._list_roots,
        )

    async def _list_roots(self, context: object) -> types.ListRootsResult:
        self._has_asked.set()
        return as_result(self.roots or ())

    async def _let_roots_apply(self, client: Client) -> None:
        """An older server asks in its own time, and never says that it has taken them in."""
        if self.roots is None or client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return
        with suppress(MCPError):
            await client.session.send_ping()
        with anyio.move_on_after(_SECONDS_TO_ASK_FOR_ROOTS):
            await self._has_asked.wait()
        if self._has_asked.is_set():
            await anyio.sleep(_SECONDS_TO_APPLY_ROOTS)

    async def _hear(self, message: object) -> None:
        if change := CHANGES.get(type(message)):
            await self._announce(change)

    async def _listen(self, client: Client) -> None:
        """A newer server tells of changes only on a stream that was opened for them."""
        has = client.server_capabilities
        tells = any(each and each.list_changed for each in (has.tools, has.prompts, has.resources))
        while tells and client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            with suppress(MCPError, SubscriptionLost):
                async with client.listen(
                    tools_list_changed=True, prompts_list_changed=True, resources_list_changed=True
                ) as changes:
                    async for change in changes:
                        await self._announce(change)
            await anyio.sleep(_SECONDS_BEFORE_LISTENING_AGAIN)
