"""SQLite: one writer at a time, so there are no locks by name."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event

from control_plane.domain.errors import Invalid
from trace_store import sqlite_file
from trace_store.dialect import Lock, StoreDown
from trace_store.sqlite_wal import WalConnection
from trace_store.tables import events


class Sqlite:
    def __init__(self, url: URL, timeout: float, pool_size: int) -> None:
        if not url.database or url.database == ":memory:":
            raise Invalid("database", "decisions must be durable, so name a file: sqlite:///PATH")
        sqlite_file.require_library()
        self._path = Path(url.database.removeprefix("file:" if "uri" in url.query else ""))
        sqlite_file.create_if_missing(self._path)
        self._timeout = timeout
        self.engine = create_engine(
            url,
            connect_args={"isolation_level": None, "timeout": timeout, "factory": WalConnection},
            pool_size=pool_size,
            max_overflow=-1,
            pool_use_lifo=True,  # a connection's page cache lasts only until another one writes
            hide_parameters=True,
        )
        event.listen(self.engine, "do_connect", self._examine)
        event.listen(self.engine, "connect", self._configure)
        event.listen(self.engine, "checkin", _unlock)

    def _examine(self, *_: object) -> None:
        sqlite_file.require_ours_or_empty(self._path)

    def _configure(self, driver: WalConnection, _: object) -> None:
        driver.execute("PRAGMA page_size=8192")  # events leave less of a new file's pages empty
        self._insist(driver, "PRAGMA journal_mode=WAL", self._timeout)
        driver.open_log()
        driver.execute("PRAGMA synchronous=FULL")
        driver.execute("PRAGMA fullfsync=ON")  # on macOS, fsync stops at the drive's cache
        driver.execute("PRAGMA secure_delete=ON")
        driver.execute("PRAGMA cache_size=-8000")
        driver.execute("PRAGMA wal_autocheckpoint=4000")  # busy pages are then copied less often

    def _insist(self, driver: sqlite3.Connection, statement: str, timeout: float) -> None:
        """SQLite's own wait backs off, and starves beside a busy worker."""
        with self._waiting_at_most(driver, 0):
            _keep_trying(lambda: tried(driver, statement), timeout)

    @contextmanager
    def _waiting_at_most(self, driver: sqlite3.Connection, seconds: float) -> Iterator[None]:
        driver.execute(f"PRAGMA busy_timeout={int(seconds * 1000)}")
        try:
            yield
        finally:
            driver.execute(f"PRAGMA busy_timeout={int(self._timeout * 1000)}")

    def require_unicode(self, connection: Connection) -> None:
        """Every encoding of SQLite's is one of Unicode."""

    def require_room(self, connection: Connection) -> None:
        _driver(connection).require_room()

    def install(self, connection: Connection) -> None:
        """Tables are all that it needs."""

    def commit(self, connection: Connection, events: Sequence[Mapping[str, Any]]) -> None:
        append(_driver(connection), events)
        connection.commit()

    def begin(self, connection: Connection, write: bool, timeout: float, idle: float) -> None:
        driver, deadline = _driver(connection), time.monotonic() + timeout
        if write:
            _keep_trying(driver.try_lock, timeout)
        self._insist(driver, "BEGIN IMMEDIATE" if write else "BEGIN", deadline - time.monotonic())

    def lock(self, connection: Connection, kind: Lock, names: Iterable[Sequence[str]]) -> None:
        """`BEGIN IMMEDIATE` already holds everything."""

    def interrupt(self, connection: Connection) -> None:
        _driver(connection).interrupt()

    def shed_old_pages(self, connection: Connection) -> None:
        """A long reader can keep this from finishing. Later writes then overwrite the log."""
        driver = _driver(connection)
        with self._waiting_at_most(driver, 0.1):
            driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def insert(
        self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], tail: str
    ) -> None:
        connection.exec_driver_sql(insert_into(table) + tail, list(rows))

    def lookup(self, table: Table, columns: Sequence[str]) -> str:
        equal = (f"t.{name} = json_extract(k.value, '$[{n}]')" for n, name in enumerate(columns))
        return f"FROM json_each(:keys) k CROSS JOIN {table.name} t WHERE {' AND '.join(equal)}"


def append(driver: sqlite3.Connection, new: Sequence[Mapping[str, Any]]) -> None:
    if new:
        [(head,)] = driver.execute("SELECT position FROM log_head").fetchall()
        rows = [{**event, "position": head + nth} for nth, event in enumerate(new, start=1)]
        driver.executemany(insert_into(events), rows)
        driver.execute("UPDATE log_head SET position = ?", [head + len(new)])


@cache
def insert_into(table: Table) -> str:
    names = table.columns.keys()
    return f"INSERT INTO {table.name} ({', '.join(names)}) VALUES (:{', :'.join(names)})"


def _unlock(driver: WalConnection | None, _: object) -> None:
    if driver:  # one that broke was closed, and so unlocked
        driver.unlock()


def _keep_trying(attempt: Callable[[], bool], timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while not attempt():
        if time.monotonic() > deadline:
            raise StoreDown("another process keeps it locked")
        time.sleep(0.001)


def tried(driver: sqlite3.Connection, statement: str) -> bool:
    try:
        driver.execute(statement)
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
        return False
    return True


def _driver(connection: Connection) -> WalConnection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, WalConnection)
    return driver
