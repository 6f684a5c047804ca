"""Whether the store could record a decision now. A read would not show a full or read-only one."""

import asyncio
import logging
import secrets
import time

from trace_store import settings, tables
from trace_store.change import Change
from trace_store.dialect import StoreDown
from trace_store.store import Store
from trace_store.tx import Tx

_GAP_SECONDS = 0.1

log = logging.getLogger(__name__)


class WriteProbe:
    """Anyone may ask, so those who ask together share one write, and writes are spaced out."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: asyncio.Task[StoreDown | None] | None = None
        self._not_before = 0.0

    async def require_writable(self) -> None:
        if self._latest is None or self._latest.done():
            self._latest = asyncio.create_task(self._failure())
        if failure := await asyncio.shield(self._latest):
            raise StoreDown(failure.cause)

    async def _failure(self) -> StoreDown | None:
        await asyncio.sleep(self._not_before - time.monotonic())
        try:
            await self._store.write(_write_and_take_back)
            await self._store.steps.commit(Change())  # on the connection that decisions use
        except StoreDown as down:
            if down.__cause__ is None:  # the store has logged a driver's error
                log.warning("The store failed: %s", down.cause)
            return down
        finally:
            self._not_before = time.monotonic() + _GAP_SECONDS
        return None


def _write_and_take_back(tx: Tx) -> None:
    """One row can fit in space that is already allotted, where a step's rows would not."""
    tx.dialect.require_room(tx.connection)
    name = f"probe {secrets.token_hex(8)}"
    settings.put(tx, name, "")
    tx.delete(tables.settings, [("", name)])
