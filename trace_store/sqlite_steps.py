"""Reading and committing steps on SQLite.

The statements run on the event loop: each takes microseconds, less than a thread would need to get
the interpreter back after it. Only the flush to disk, and a step of very many events, are left to a
thread.
"""

import asyncio
import sqlite3
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

from sqlalchemy.exc import DBAPIError

from control_plane.domain.budgets import EXACT
from control_plane.scheduling.batches import Batches
from control_plane.scheduling.turns import Turns
from trace_store import tables as t
from trace_store.change import DROPPED, PUT, Change, Probe
from trace_store.dialect import StoreDown, store_failed
from trace_store.probes import QUERIES
from trace_store.sqlite import Sqlite, append, insert_into, tried
from trace_store.sqlite_wal import WalConnection
from trace_store.tx import on_conflict

_LARGEST_BATCH = 32
_MANY_EVENTS = 100
_QUERIES = {name: sql.format(*(f"?{n}" for n in range(1, 7))) for name, sql in QUERIES.items()}
_PUT = {table.name: insert_into(table) + on_conflict(table) for table in (*PUT, t.counters)}
_DROP = {
    table.name: f"DELETE FROM {table.name} WHERE "
    + " AND ".join(f"{column.name} = ?" for column in table.primary_key)
    for table in DROPPED
}


class SqliteSteps:
    def __init__(self, dialect: Sqlite, writers: Turns, timeout: float) -> None:
        self._dialect, self._writers, self._timeout = dialect, writers, timeout
        self._commits = Batches(self._commit_all, _LARGEST_BATCH, (StoreDown,))
        self._flusher = ThreadPoolExecutor(1, thread_name_prefix="commit")
        self._flusher.submit(int)  # started now, it keeps its priority in a process of the pool
        self._connections: list[Any] = []

    async def look(self, probes: Sequence[Probe]) -> list[str]:
        try:
            reader = self._reader
            reader.execute("BEGIN")
            try:
                return [_lines(reader, probe) for probe in probes]
            finally:
                reader.rollback()
        except (sqlite3.Error, DBAPIError) as error:
            raise store_failed(error) from error

    async def commit(self, change: Change) -> bool:
        return await self._commits.submit(change)

    async def close(self) -> None:
        await self._commits.drain()
        self._flusher.shutdown()
        for connection in self._connections:
            connection.close()

    @cached_property
    def _reader(self) -> WalConnection:
        return self._connect(busy_milliseconds=100)  # only a recovering log keeps a reader out

    @cached_property
    def _writer(self) -> WalConnection:
        return self._connect(busy_milliseconds=0)

    def _connect(self, busy_milliseconds: int) -> WalConnection:
        self._connections.append(pooled := self._dialect.engine.raw_connection())
        driver = pooled.driver_connection
        assert isinstance(driver, WalConnection)
        driver.execute(f"PRAGMA busy_timeout={busy_milliseconds}")
        return driver

    async def _commit_all(self, changes: list[Change]) -> list[bool]:
        try:
            async with self._writers.take("steps", self._timeout):
                return await self._transact(self._writer, changes)
        except (sqlite3.IntegrityError, sqlite3.DataError):
            raise  # the fault of one step, not of the store
        except (sqlite3.Error, DBAPIError) as error:
            raise store_failed(error) from error

    async def _transact(self, writer: WalConnection, changes: list[Change]) -> list[bool]:
        deadline, loop = time.monotonic() + self._timeout, asyncio.get_running_loop()
        try:
            while not (writer.try_lock() and tried(writer, "BEGIN IMMEDIATE")):
                if time.monotonic() > deadline:
                    raise StoreDown("another process keeps it locked")
                await asyncio.sleep(0.001)
            left = changes if any(len(change.events) > _MANY_EVENTS for change in changes) else []
            applied = [] if left else [_apply(writer, change) for change in changes]
        except BaseException:
            _end(writer, "ROLLBACK")
            raise
        return applied + await loop.run_in_executor(self._flusher, _finish, writer, left)


def _finish(writer: WalConnection, changes: list[Change]) -> list[bool]:
    try:
        applied = [_apply(writer, change) for change in changes]
    except BaseException:
        _end(writer, "ROLLBACK")
        raise
    _end(writer, "COMMIT")
    return applied


def _end(writer: WalConnection, how: str) -> None:
    try:
        if writer.in_transaction:
            writer.execute(how)
    finally:
        with suppress(sqlite3.Error):
            writer.rollback()
        writer.unlock()


def _lines(connection: WalConnection, probe: Probe) -> str:
    return "\n".join([line for (line,) in connection.execute(_QUERIES[probe[0]], probe[1:])])


def _apply(writer: WalConnection, change: Change) -> bool:
    if any(_lines(writer, probe) != lines for probe, lines in change.unchanged):
        return False
    counters = []
    for counter, amount, least, most in change.spending:
        used = Decimal(_lines(writer, counter) or 0)
        if (least is not None and used < least) or (most is not None and used > most):
            return False
        if amount is not None:
            row = (*counter[1:], str(EXACT.add(used, amount)))
            counters.append(dict(zip(t.counters.columns.keys(), row, strict=True)))
    for table, rows in (*change.put.items(), (t.counters.name, counters)):
        writer.executemany(_PUT[table], rows)
    for table, keys in change.drop.items():
        writer.executemany(_DROP[table], keys)
    append(writer, change.events)
    return True
