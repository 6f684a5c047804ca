"""Who may wait for a decision, and whose turn it is. A flood is refused only to its sender."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import NamedTuple, NoReturn

import msgspec

from control_plane.domain.errors import Overloaded, Unavailable
from control_plane.domain.keys import Key
from control_plane.domain.limits import Limits
from control_plane.domain.step import Step
from control_plane.scheduling.turns import Turns

_AT_ONCE = 32
_AT_ONCE_BESIDE_OTHERS = 4
"""A step waits for whatever else is on the event loop, so tenants who share it put less there."""
_COMPANY_SECONDS = 2
_LARGEST_BODIES_WAITING = 16
_BETWEEN_REFUSALS, _LATEST_REFUSAL = 0.005, 0.5


class _Heading(msgspec.Struct, rename="camel"):
    tenant_id: str | None = None
    run_id: str | None = None


class Addressee(NamedTuple):
    """Whose step it says that it is. This only orders the work, and grants nothing."""

    tenant: str
    run_id: str | None

    @classmethod
    def of(cls, caller: Key, step: Step | bytes) -> "Addressee":
        """A large body is only skimmed. One that cannot be takes the turn of its key."""
        said: Step | _Heading = _Heading()
        with suppress(ValueError, RecursionError):
            said = step if isinstance(step, Step) else msgspec.json.decode(step, type=_Heading)
        return cls(caller.tenant_id or said.tenant_id or caller.id, said.run_id)


class Admission:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._at_once = min(_AT_ONCE, limits.max_queue)
        self._steps, self._bytes = Counter[str](), Counter[str]()
        self._depth = 0
        self._runs = Turns(math.inf, each=1)
        self._quick = Turns(2 * self._at_once, each=self._at_once)
        self._refusals = Turns(math.inf, each=1)
        self._last_tenant: str | None = None
        self._in_company_until = 0.0

    def depth(self) -> int:
        return self._depth

    @asynccontextmanager
    async def enter(self, to: Addressee, size: int, deadline: float) -> AsyncIterator[None]:
        """The steps of one run go one at a time, since each would outdate the others."""
        if not self._has_room(to.tenant, size):
            await self._refuse(to.tenant)
        self._count(to.tenant, 1, size)
        try:
            async with self._runs.take(to if to.run_id else object(), deadline - time.monotonic()):
                yield
        finally:
            self._count(to.tenant, -1, -size)

    def quick_turn(self, tenant: str, seconds: float) -> AbstractAsyncContextManager[None]:
        now = time.monotonic()
        if self._last_tenant not in (None, tenant):
            self._in_company_until = now + _COMPANY_SECONDS
        self._last_tenant = tenant
        self._quick.each = _AT_ONCE_BESIDE_OTHERS if now < self._in_company_until else self._at_once
        return self._quick.take(tenant, seconds)

    def _has_room(self, tenant: str, size: int) -> bool:
        limits, own = self._limits, self._steps[tenant]
        room = limits.max_queue + self._at_once
        is_over_its_share = self._depth >= room and own >= room / len(self._steps)
        most_bytes = _LARGEST_BODIES_WAITING * limits.max_request_bytes
        return not is_over_its_share and self._bytes[tenant] + size <= most_bytes

    async def _refuse(self, tenant: str) -> NoReturn:
        """One at a time, or a sender that tries again at once would keep the event loop full."""
        own = self._steps[tenant]
        with suppress(Overloaded):
            async with self._refusals.take(tenant, _LATEST_REFUSAL):
                await asyncio.sleep(_BETWEEN_REFUSALS)
        raise Unavailable(f"{own} steps of this tenant are already waiting. Try again shortly.")

    def _count(self, tenant: str, steps: int, size: int) -> None:
        self._depth += steps
        self._steps[tenant] += steps
        self._bytes[tenant] += size
        if not self._steps[tenant]:
            del self._steps[tenant], self._bytes[tenant]
