"""PostgreSQL: many writers, kept apart by advisory locks that end with the transaction."""

import json
import os
import select
import socket
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from sqlalchemy import Connection, Table, create_engine, event, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DisconnectionError

from control_plane.domain.errors import Unavailable
from trace_store.dialect import ROOM_BYTES, Lock

_LOCK = text("SELECT pg_advisory_xact_lock(:kind, id) FROM unnest(CAST(:ids AS integer[])) AS id")
# SQL cannot ask for the free space. Rows that overflow `work_mem` go to a file, at 14 bytes each.
_SPILL = f"""
    SET LOCAL work_mem = '64kB';
    SELECT count(*) FROM generate_series(1, {ROOM_BYTES // 14})
    WHERE pg_size_bytes(current_setting('temp_file_limit')) NOT BETWEEN 0 AND {2 * ROOM_BYTES}
"""


class Postgres:
    writers = 4

    def __init__(self, parameters: Mapping[str, Any], timeout: float, pool_size: int) -> None:
        self._timeout = timeout
        self.engine = create_engine(
            "postgresql+psycopg://",
            connect_args={
                "connect_timeout": max(2, round(timeout)),
                **parameters,
                "autocommit": True,
                "client_encoding": "utf8",
            },
            pool_size=pool_size,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", self._configure)
        event.listen(self.engine, "checkout", _discard_if_closed)
        event.listen(self.engine, "handle_error", _reconnect_if_read_only)

    def _configure(self, driver: psycopg.Connection, _: object) -> None:
        driver.execute(_time_limits("SESSION", self._timeout))
        driver.execute("SET jit = off")  # it takes longer to compile these queries than to run them
        driver.execute(
            "SELECT set_config('synchronous_commit', 'on', false) "
            "WHERE current_setting('synchronous_commit') = 'off'"
        )

    def require_unicode(self, connection: Connection) -> None:
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            raise Unavailable(
                f"This database's encoding is {encoding}, and Esclusa needs UTF8 to store any "
                "text. Make one with `createdb --encoding=UTF8 --template=template0 NAME`, and "
                "restore a dump into it if this one holds runs."
            )

    def require_room(self, connection: Connection) -> None:
        connection.exec_driver_sql(_SPILL)

    def begin(self, connection: Connection, write: bool, timeout: float) -> None:
        # A writer must see what was committed while it waited for a lock; a reader, one moment.
        level = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
        connection.exec_driver_sql(f"BEGIN ISOLATION LEVEL {level}")
        if timeout != self._timeout:
            connection.exec_driver_sql(_time_limits("LOCAL", timeout))

    def lock(self, connection: Connection, kind: Lock, names: Iterable[Sequence[str]]) -> None:
        # Two names with one checksum merely wait for each other.
        if ids := sorted({zlib.crc32("\0".join(name).encode()) >> 1 for name in names}):
            connection.execute(_LOCK, {"kind": int(kind), "ids": ids})

    def interrupt(self, connection: Connection) -> None:
        """A frozen server would ignore a cancel request, so cut the line instead."""
        driver = connection.connection.driver_connection
        assert isinstance(driver, psycopg.Connection)
        with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(driver.fileno())) as end:
            end.shutdown(socket.SHUT_RDWR)

    def shed_old_pages(self, connection: Connection) -> None:
        """That is the server's own vacuum's work."""

    def insert(
        self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], tail: str
    ) -> None:
        source = f"SELECT * FROM json_populate_recordset(NULL::{table.name}, %s::json)"
        connection.exec_driver_sql(f"INSERT INTO {table.name} {source}{tail}", (json.dumps(rows),))

    def lookup(self, table: Table, columns: Sequence[str]) -> str:
        equal = " AND ".join(f"{name} = k ->> {n}" for n, name in enumerate(columns))
        return (
            "FROM json_array_elements(CAST(:keys AS json)) k, "
            f"LATERAL (SELECT * FROM {table.name} WHERE {equal} OFFSET 0) t"
        )


def _time_limits(scope: str, seconds: float) -> str:
    """A gateway that froze must not keep its locks, nor a waiter that left keep its place."""
    milliseconds = int(seconds * 1000)
    return (
        f"SET {scope} idle_in_transaction_session_timeout = {2 * milliseconds}; "
        f"SET {scope} lock_timeout = {milliseconds}"
    )


def _reconnect_if_read_only(context: ExceptionContext) -> None:
    """A session stays read-only after its cause has gone, or after another host has taken over."""
    if isinstance(context.original_exception, psycopg.errors.ReadOnlySqlTransaction):
        context.is_disconnect = True


def _discard_if_closed(driver: psycopg.Connection, *_: object) -> None:
    """An idle connection has something to read only if the server hung up, as on a restart."""
    poll = select.poll()
    poll.register(driver.fileno(), select.POLLIN)
    if poll.poll(0):
        raise DisconnectionError
