"""Transactions for async callers. The SQL itself is plain blocking code, run on threads."""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import psycopg
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError, SQLAlchemyError

from control_plane.domain.errors import Invalid
from trace_store.dialect import Dialect, StoreDown
from trace_store.postgres import Postgres
from trace_store.postgres_url import is_postgres, parameters_of
from trace_store.sqlite import Sqlite
from trace_store.tx import Tx

T = TypeVar("T")

_READERS = 6
_POOL_SIZE = _READERS + Postgres.writers

log = logging.getLogger(__name__)


def _dialect_for(url: str, timeout: float) -> Dialect:
    if is_postgres(url):
        return Postgres(parameters_of(url), timeout, _POOL_SIZE)
    with suppress(ArgumentError, ValueError):
        if (parsed := make_url(url)).get_backend_name() == "sqlite":
            return Sqlite(parsed, timeout, _POOL_SIZE)
    raise Invalid("database", "write sqlite:///PATH or postgresql://HOST/NAME")


class Store:
    def __init__(self, url: str, timeout: float = 5.0) -> None:
        self.timeout = timeout
        self.dialect = _dialect_for(url, timeout)
        # A thread for every slot: a transaction that holds locks never waits for one.
        self._threads = ThreadPoolExecutor(_POOL_SIZE, thread_name_prefix="store")
        self._slots = {
            True: asyncio.Semaphore(self.dialect.writers),
            False: asyncio.Semaphore(_READERS),
        }

    async def read(self, work: Callable[[Tx], T], timeout: float | None = None) -> T:
        """Run `work` on one consistent snapshot."""
        async with self.transaction(write=False, timeout=timeout) as transaction:
            return await transaction.commit(work)

    async def write(self, work: Callable[[Tx], T], timeout: float | None = None) -> T:
        """Run `work` and commit. It is durable when this returns."""
        async with self.transaction(timeout=timeout) as transaction:
            return await transaction.commit(work)

    @asynccontextmanager
    async def transaction(
        self, write: bool = True, timeout: float | None = None
    ) -> AsyncIterator["Transaction"]:
        """For work that must await something while it holds its locks. Rolls back by default."""
        try:
            async with asyncio.timeout(self.timeout):
                await self._slots[write].acquire()
        except TimeoutError:
            raise StoreDown("every connection is busy") from None
        transaction = Transaction(self.dialect, self._threads, write, timeout or self.timeout)
        try:
            yield transaction
        finally:
            try:
                await transaction.abandon()
            finally:
                self._slots[write].release()

    async def shed_old_pages(self) -> None:
        def shed(tx: Tx) -> None:
            tx.connection.exec_driver_sql("ROLLBACK")
            self.dialect.shed_old_pages(tx.connection)

        await self.write(shed)

    def close(self) -> None:
        self._threads.shutdown()
        self.dialect.engine.dispose()


class Transaction:
    def __init__(
        self, dialect: Dialect, threads: ThreadPoolExecutor, write: bool, timeout: float
    ) -> None:
        self._dialect, self._threads, self._write, self._timeout = dialect, threads, write, timeout
        self._tx: Tx | None = None
        self._unfinished = False
        # A cancelled caller leaves its work running, and the rollback must wait for it.
        self._turn = threading.Lock()

    async def run(self, work: Callable[[Tx], T]) -> T:
        self._unfinished = True
        return await self._on_thread(lambda: work(self._open()))

    async def commit(self, work: Callable[[Tx], T]) -> T:
        def finish(tx: Tx) -> T:
            result = work(tx)
            tx.connection.commit()
            self._close()
            return result

        result = await self.run(finish)
        self._unfinished = False
        return result

    async def abandon(self) -> None:
        if self._unfinished:
            await self._on_thread(self._close)

    def _open(self) -> Tx:
        if self._tx is None:
            self._tx = Tx(self._dialect.engine.connect(), self._dialect)
            self._dialect.begin(self._tx.connection, self._write, self._timeout)
        return self._tx

    def _close(self) -> None:
        if self._tx:
            with suppress(DBAPIError):  # a broken connection has rolled back by itself
                self._tx.connection.close()
            self._tx = None

    def _interrupt(self) -> None:
        if tx := self._tx:
            with suppress(SQLAlchemyError):  # it finished at this very moment
                self._dialect.interrupt(tx.connection)

    async def _on_thread(self, work: Callable[[], T]) -> T:
        def in_turn() -> T:
            with self._turn:
                return work()

        loop = asyncio.get_running_loop()
        watchdog = loop.call_later(self._timeout, self._interrupt)
        running: asyncio.Future[Any] = loop.run_in_executor(self._threads, in_turn)
        running.add_done_callback(lambda _: watchdog.cancel())
        try:
            result: T = await asyncio.shield(running)
        except (DataError, IntegrityError):
            raise  # the fault of one statement, not of the store
        except (DBAPIError, sqlite3.Error, psycopg.Error) as error:
            down = StoreDown(error.orig if isinstance(error, DBAPIError) else error)
            log.warning("The store failed: %s", down.cause)
            raise down from error
        return result
