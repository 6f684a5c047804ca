"""The ways into the database. Each has connections of its own, so that none can fill another."""

import asyncio
import sqlite3
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import psycopg
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError, SQLAlchemyError

from control_plane.domain.errors import Invalid
from control_plane.scheduling.turns import Turns
from trace_store.dialect import Dialect, store_failed
from trace_store.postgres import Postgres
from trace_store.postgres_steps import PostgresSteps
from trace_store.postgres_url import is_postgres, parameters_of
from trace_store.probes import StepStore
from trace_store.sqlite import Sqlite
from trace_store.sqlite_steps import SqliteSteps
from trace_store.tx import Tx

T = TypeVar("T")

_READERS, _REPORTS, _WRITERS, _URGENT = 4, 2, 2, 2
_THREADS = _READERS + _REPORTS + 2 * _WRITERS + _URGENT
_URGENT_IDLE_SECONDS = 0.8
"""A gateway that freezes in the middle of an admin act keeps the next one waiting this long."""


class Store:
    dialect: Dialect
    steps: StepStore

    def __init__(self, url: str, timeout: float = 5.0) -> None:
        self.timeout = timeout
        self._readers, self._reports = Turns(_READERS, each=_READERS - 1), Turns(_REPORTS, each=1)
        # A thread for every turn: a transaction that holds locks never waits for one.
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="store")
        self._urgent = Turns(_URGENT)
        if is_postgres(url):
            self.dialect = postgres = Postgres(parameters_of(url), timeout, _THREADS)
            self.steps = PostgresSteps(postgres, timeout)
            self._writers = Turns(2 * _WRITERS, each=_WRITERS)
        else:
            self.dialect = sqlite = _sqlite(url, timeout)
            self._writers = Turns(1)
            self.steps = SqliteSteps(sqlite, self._writers, timeout)

    async def read(self, work: Callable[[Tx], T], owner: Hashable = None) -> T:
        """Run `work` on one consistent snapshot."""
        async with self._readers.take(owner, self.timeout):
            return await self._run(work, False, self.timeout)

    async def report(self, work: Callable[[Tx], T], owner: Hashable, timeout: float) -> T:
        """A read that may take long. Each owner has one under way at a time."""
        async with self._reports.take(owner, timeout):
            return await self._run(work, False, timeout)

    async def write(self, work: Callable[[Tx], T], timeout: float | None = None) -> T:
        """Run `work` and commit. It is durable when this returns."""
        async with self._writers.take("ordinary", self.timeout):
            return await self._run(work, True, timeout or self.timeout)

    async def urgent_read(self, work: Callable[[Tx], T]) -> T:
        """For switches, keys and the active policy, as is `urgent_write`."""
        async with self._urgent.take(None, self.timeout):
            return await self._run(work, False, self.timeout)

    async def urgent_write(self, work: Callable[[Tx], T]) -> T:
        async with self._writers.take("urgent", self.timeout):
            return await self._run(work, True, self.timeout, _URGENT_IDLE_SECONDS)

    async def shed_old_pages(self) -> None:
        def shed(tx: Tx) -> None:
            tx.connection.exec_driver_sql("ROLLBACK")
            self.dialect.shed_old_pages(tx.connection)

        await self.write(shed)

    def close(self) -> None:
        """Whoever has used `steps` closes that first."""
        self._threads.shutdown()
        self.dialect.engine.dispose()

    async def _run(
        self, work: Callable[[Tx], T], write: bool, timeout: float, idle: float | None = None
    ) -> T:
        opened: list[Tx] = []

        def transact() -> T:
            tx = Tx(self.dialect.engine.connect(), self.dialect)
            opened.append(tx)
            try:
                self.dialect.begin(tx.connection, write, timeout, idle or 2 * timeout)
                result = work(tx)
                self.dialect.commit(tx.connection, tx.events)
                return result
            finally:
                opened.clear()
                with suppress(DBAPIError):  # a broken connection has rolled back by itself
                    tx.connection.close()

        def interrupt() -> None:
            with suppress(IndexError, SQLAlchemyError):  # it finished at this very moment
                self.dialect.interrupt(opened[0].connection)

        loop = asyncio.get_running_loop()
        watchdog = loop.call_later(timeout, interrupt)
        running = loop.run_in_executor(self._threads, transact)
        running.add_done_callback(lambda _: watchdog.cancel())
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            await asyncio.wait([running])  # its turn lasts as long as it holds a thread
            raise
        except (DataError, IntegrityError):
            raise  # the fault of one statement, not of the store
        except (DBAPIError, sqlite3.Error, psycopg.Error) as error:
            raise store_failed(error) from error


def _sqlite(url: str, timeout: float) -> Sqlite:
    with suppress(ArgumentError, ValueError):
        if (parsed := make_url(url)).get_backend_name() == "sqlite":
            return Sqlite(parsed, timeout, _THREADS)
    raise Invalid("database", "write sqlite:///PATH or postgresql://HOST/NAME")
