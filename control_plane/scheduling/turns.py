"""A semaphore at which owners take turns, so that one's long queue is no wait for another."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

from control_plane.domain.errors import Overloaded


class Turns:
    def __init__(self, slots: float, each: float | None = None) -> None:
        self._free = slots
        self.each = each or slots
        """The most slots that one owner may hold."""
        self._held: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def take(self, owner: Hashable, seconds: float) -> AsyncIterator[None]:
        """Raises `Overloaded` if the turn does not come in time."""
        if self._has_room_for(owner) and owner not in self._waiting:
            self._grant(owner)
        else:
            await self._wait(owner, seconds)
        try:
            yield
        finally:
            self._release(owner)

    async def _wait(self, owner: Hashable, seconds: float) -> None:
        turn = asyncio.Future[None]()
        self._waiting.setdefault(owner, deque()).append(turn)
        self._hand_on()
        try:
            await asyncio.wait([turn], timeout=seconds)
        except asyncio.CancelledError:
            if not turn.cancel():
                self._release(owner)
            raise
        if turn.cancel():
            raise Overloaded

    def _has_room_for(self, owner: Hashable) -> bool:
        return self._free > 0 and self._held[owner] < self.each

    def _grant(self, owner: Hashable) -> None:
        self._free -= 1
        self._held[owner] += 1

    def _release(self, owner: Hashable) -> None:
        self._free += 1
        self._held[owner] -= 1
        if not self._held[owner]:
            del self._held[owner]
        self._hand_on()

    def _hand_on(self) -> None:
        while ready := [owner for owner in self._waiting if self._has_room_for(owner)]:
            owner = min(ready, key=self._held.__getitem__)
            queue = self._waiting.pop(owner)
            if not (turn := queue.popleft()).cancelled():
                self._grant(owner)
                turn.set_result(None)
            if queue:
                self._waiting[owner] = queue  # behind all the others
