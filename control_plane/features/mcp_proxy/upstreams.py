"""All the servers behind the proxy. One that is down or slow takes only its own offers away."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp import types
from mcp.server.subscriptions import InMemorySubscriptionBus

from control_plane.features.mcp_proxy.addresses import Address
from control_plane.features.mcp_proxy.failures import UpstreamError, first_of
from control_plane.features.mcp_proxy.listing import TOOLS, Listing, T
from control_plane.features.mcp_proxy.roots import Roots
from control_plane.features.mcp_proxy.upstream import Upstream

log = logging.getLogger("esclusa")

_PATIENCE = 10
_PATIENCE_WITH_THE_SLOW = 1
_LONGEST_PAUSE = 30


@asynccontextmanager
async def reaching(
    addresses: Mapping[str, Address], timeout: float, is_shared: bool = False
) -> AsyncIterator["Upstreams"]:
    try:
        async with anyio.create_task_group() as tasks:
            yield Upstreams(addresses, timeout, tasks, is_shared)
            tasks.cancel_scope.cancel()
    except ExceptionGroup as group:
        raise first_of(group) from None


class Upstreams:
    def __init__(
        self, addresses: Mapping[str, Address], timeout: float, tasks: TaskGroup, is_shared: bool
    ) -> None:
        self.changes, self._tasks = InMemorySubscriptionBus(), tasks
        self.all = [
            Upstream(name, address, timeout, tasks, self.changes.publish, is_shared)
            for name, address in addresses.items()
        ]
        self.lone = None if self.all[0].name else self.all[0]
        """The server that a command line named. With no other to serve, its failure is an error."""
        self._missing: set[tuple[Upstream, Listing[Any]]] = set()
        self._slow: set[Upstream] = set()

    async def capabilities(self) -> types.ServerCapabilities:
        """Of several servers, one that is down now may come to offer anything."""
        if self.lone:
            async with self.lone.asking() as client:
                return client.server_capabilities
        return types.ServerCapabilities(
            tools=types.ToolsCapability(),
            prompts=types.PromptsCapability(),
            resources=types.ResourcesCapability(),
        )

    def start(self) -> None:
        """So that the first client need not wait, and the log says at once which are down."""
        if not self.lone:
            self._tasks.start_soon(self.offers, TOOLS, None)

    def owner_of(self, name: str) -> Upstream | None:
        return next((each for each in self.all if name.startswith(each.prefix)), None)

    async def listed(self, listing: Listing[T], roots: Roots | None) -> list[T]:
        offers = await self.offers(listing, roots)
        return [item for items in offers.values() for item in items]

    async def offers(self, listing: Listing[T], roots: Roots | None) -> dict[Upstream, list[T]]:
        if self.lone:
            return {self.lone: await self.lone.listed(listing, roots)}
        offers = await asyncio.gather(*(self._offer(each, listing, roots) for each in self.all))
        return dict(zip(self.all, offers, strict=True))

    async def _offer(self, server: Upstream, listing: Listing[T], roots: Roots | None) -> list[T]:
        """A server that is still starting goes on with that when the patience runs out."""
        patience = _PATIENCE_WITH_THE_SLOW if server in self._slow else _PATIENCE
        try:
            with anyio.fail_after(patience):
                return await server.listed(listing, roots)
        except TimeoutError:
            cause, is_slow = f"{server.title} did not answer in {patience} s.", True
        except UpstreamError as error:
            cause, is_slow = str(error), isinstance(error.__cause__, TimeoutError)
        if is_slow:
            self._slow.add(server)
        if (server, listing) not in self._missing:
            log.warning("%s Its %s are left out until it is back.", cause, listing.noun)
            self._missing.add((server, listing))
            self._tasks.start_soon(self._await_return, server, listing, roots)
        return []

    async def _await_return(
        self, server: Upstream, listing: Listing[Any], roots: Roots | None
    ) -> None:
        pause = 0.5
        while (server, listing) in self._missing:
            await anyio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
            with suppress(UpstreamError), anyio.move_on_after(_PATIENCE):
                await server.listed(listing, roots if server.is_shared else None)
                self._missing.remove((server, listing))
        self._slow.discard(server)
        log.warning("%s is back, with its %s.", server.title, listing.noun)
        await self.changes.publish(listing.change)
