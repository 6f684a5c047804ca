"""Reading and committing steps on PostgreSQL: one round trip for each, shared by all who wait."""

import asyncio
from collections.abc import Sequence
from itertools import islice
from typing import Any

import psycopg

from control_plane.scheduling.batches import Batches
from trace_store.change import Change, Probe
from trace_store.dialect import StoreDown, store_failed
from trace_store.postgres import Postgres, call, hang_up, opening, was_hung_up_on

_LARGEST_BATCH = 32


class PostgresSteps:
    def __init__(self, dialect: Postgres, timeout: float) -> None:
        self._reader, self._writer = _Line(dialect, timeout), _Line(dialect, timeout)
        self._transaction = opening(True, timeout, timeout).encode() + b"; %s; COMMIT"
        self._looks = Batches(self._look_all, 4 * _LARGEST_BATCH, (StoreDown,))
        self._commits = Batches(self._commit_all, _LARGEST_BATCH, (StoreDown,))

    async def look(self, probes: Sequence[Probe]) -> list[str]:
        return await self._looks.submit(probes)

    async def commit(self, change: Change) -> bool:
        return await self._commits.submit(change)

    async def close(self) -> None:
        for batches, line in ((self._looks, self._reader), (self._commits, self._writer)):
            await batches.drain()
            await line.close()

    async def _look_all(self, asked: list[Sequence[Probe]]) -> list[list[str]]:
        every = [probe for probes in asked for probe in probes]
        answers = iter(await self._reader.send(b"%s", "look", every))
        return [list(islice(answers, len(probes))) for probes in asked]

    async def _commit_all(self, changes: list[Change]) -> list[bool]:
        return await self._writer.send(self._transaction, "commit", changes)


class _Line:
    """One connection, which is opened again after any fault."""

    def __init__(self, dialect: Postgres, timeout: float) -> None:
        self._parameters, self._timeout = dialect.parameters, timeout
        self._driver: psycopg.AsyncConnection | None = None

    async def send(self, around: bytes, function: str, argument: object) -> list[Any]:
        try:
            driver = await self._open()
            watchdog = asyncio.get_running_loop().call_later(self._timeout, hang_up, driver)
            try:
                cursor = await driver.execute(around % call(driver, function, argument))
            finally:
                watchdog.cancel()
            await cursor.set_result(0 if around == b"%s" else -2)
            [(answer,)] = await cursor.fetchall()
        except psycopg.Error as error:
            await self.close()
            if isinstance(error, psycopg.DataError | psycopg.IntegrityError):
                raise  # the fault of one step, not of the store
            raise store_failed(error) from error
        return list(answer)

    async def close(self) -> None:
        if driver := self._driver:
            self._driver = None
            await driver.close()

    async def _open(self) -> psycopg.AsyncConnection:
        if self._driver and was_hung_up_on(self._driver):
            await self.close()
        if self._driver is None:
            self._driver = await psycopg.AsyncConnection.connect(**self._parameters)
        return self._driver
