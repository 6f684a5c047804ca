"""Bringing the indexes up to the log: every second, and before a query that needs them."""

import asyncio
from functools import partial

from control_plane.gateway import Gateway, Service
from trace_store import backlog, log
from trace_store.backlog import Span
from trace_store.tx import Tx

_OWN_TURN = ("indexes",)
_LITTLE = 200_000
"""Characters. More would hold up the event loop, so it goes to the pool."""
_POOL_SECONDS = 120


class Indexes(Service):
    def __init__(self, gateway: Gateway) -> None:
        super().__init__(gateway)
        self._one_at_a_time = asyncio.Lock()

    async def catch_up(self) -> None:
        """Afterwards they hold everything that was committed before this was called."""
        indexed, wanted = await self._store.read(_positions, _OWN_TURN)
        if indexed >= wanted:
            return
        async with self._one_at_a_time:
            while span := await self._store.read(backlog.next_span, _OWN_TURN):
                if span.after >= wanted:
                    return
                if span.characters <= _LITTLE:
                    await _index(span, self._gateway)
                else:
                    job = partial(_index, span)
                    await self._gateway.pool.run(_OWN_TURN, job, _POOL_SECONDS, _POOL_SECONDS)


def _positions(tx: Tx) -> tuple[int, int]:
    return backlog.indexed_through(tx), log.head(tx)


async def _index(span: Span, gateway: Gateway) -> None:
    batch = await gateway.store.read(partial(backlog.read, span=span), _OWN_TURN)
    rows = await asyncio.to_thread(batch.rows, gateway.digest)
    await gateway.store.write(partial(backlog.write, batch=batch, rows=rows))
