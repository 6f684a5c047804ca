"""PostgreSQL: transactions are kept apart by advisory locks that end with them."""

import json
import os
import select
import socket
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import psycopg
from psycopg import pq
from sqlalchemy import BigInteger, Connection, Table, create_engine, event, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DisconnectionError

from control_plane.domain.errors import Unavailable
from trace_store.dialect import ROOM_BYTES, Lock
from trace_store.postgres_functions import DEFINITIONS, PREFIX

_LOCK = text("SELECT pg_advisory_xact_lock(:kind, id) FROM unnest(CAST(:ids AS integer[])) AS id")
# SQL cannot ask for the free space. Rows that overflow `work_mem` go to a file, at 14 bytes each.
_SPILL = f"""
    SET LOCAL work_mem = '64kB';
    SELECT count(*) FROM generate_series(1, {ROOM_BYTES // 14})
    WHERE pg_size_bytes(current_setting('temp_file_limit')) NOT BETWEEN 0 AND {2 * ROOM_BYTES}
"""


class Postgres:
    def __init__(self, parameters: Mapping[str, Any], timeout: float, pool_size: int) -> None:
        self.parameters: dict[str, Any] = {
            "connect_timeout": max(2, round(timeout)),
            **parameters,
            "autocommit": True,
            "client_encoding": "utf8",
            "prepare_threshold": None,
        }
        self.engine = create_engine(
            "postgresql+psycopg://",
            connect_args=self.parameters,
            pool_size=pool_size,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self.engine, "checkout", _discard_if_closed)
        event.listen(self.engine, "handle_error", _reconnect_if_read_only)

    def require_unicode(self, connection: Connection) -> None:
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            raise Unavailable(
                f"This database's encoding is {encoding}, and Esclusa needs UTF8 to store any "
                "text. Make one with `createdb --encoding=UTF8 --template=template0 NAME`, and "
                "restore a dump into it if this one holds runs."
            )

    def require_room(self, connection: Connection) -> None:
        connection.exec_driver_sql(_SPILL)

    def install(self, connection: Connection) -> None:
        if not connection.exec_driver_sql(f"SELECT to_regproc('{PREFIX}commit')").scalar():
            _driver(connection).execute(DEFINITIONS.encode())

    def begin(self, connection: Connection, write: bool, timeout: float, idle: float) -> None:
        connection.exec_driver_sql(opening(write, timeout, idle))

    def commit(self, connection: Connection, events: Sequence[Mapping[str, Any]]) -> None:
        if events:  # in one message, since the log's head is locked from the one to the other
            driver = _driver(connection)
            driver.execute(b"%s; COMMIT" % call(driver, "append", events))
        connection.commit()

    def lock(self, connection: Connection, kind: Lock, names: Iterable[Sequence[str]]) -> None:
        if ids := sorted({kind.on(name)[1] for name in names}):
            connection.execute(_LOCK, {"kind": int(kind), "ids": ids})

    def interrupt(self, connection: Connection) -> None:
        hang_up(_driver(connection))

    def shed_old_pages(self, connection: Connection) -> None:
        """That is the server's own vacuum's work."""

    def insert(
        self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], tail: str
    ) -> None:
        source = f"SELECT * FROM json_populate_recordset(NULL::{table.name}, %s::json)"
        connection.exec_driver_sql(f"INSERT INTO {table.name} {source}{tail}", (json.dumps(rows),))

    def lookup(self, table: Table, columns: Sequence[str]) -> str:
        casts = ["::bigint" * isinstance(table.c[name].type, BigInteger) for name in columns]
        equal = " AND ".join(f"{name} = (k ->> {n}){casts[n]}" for n, name in enumerate(columns))
        return (
            "FROM json_array_elements(CAST(:keys AS json)) k, "
            f"LATERAL (SELECT * FROM {table.name} WHERE {equal} OFFSET 0) t"
        )


def opening(write: bool, timeout: float, idle: float) -> str:
    """Nothing is set for the session, which a pooler would hand to someone else."""
    # A writer must see what was committed while it waited for a lock; a reader, one moment.
    level = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
    return f"""BEGIN ISOLATION LEVEL {level};
        SET LOCAL lock_timeout = {int(timeout * 1000)};
        SET LOCAL idle_in_transaction_session_timeout = {int(idle * 1000)};
        SET LOCAL jit = off;
        SELECT set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off'"""


def call(driver: psycopg.BaseConnection[Any], function: str, argument: object) -> bytes:
    literal = pq.Escaping(driver.pgconn).escape_literal(msgspec.json.encode(argument))
    return b"SELECT %s(%s)" % (f"{PREFIX}{function}".encode(), literal)


def hang_up(driver: psycopg.BaseConnection[Any]) -> None:
    """A frozen server would ignore a cancel request, so cut the line instead."""
    with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(driver.fileno())) as end:
        end.shutdown(socket.SHUT_RDWR)


def was_hung_up_on(driver: psycopg.BaseConnection[Any]) -> bool:
    """An idle connection has something to read only if the server hung up, as on a restart."""
    poll = select.poll()
    poll.register(driver.fileno(), select.POLLIN)
    return bool(poll.poll(0))


def _driver(connection: Connection) -> psycopg.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


def _reconnect_if_read_only(context: ExceptionContext) -> None:
    """A session stays read-only after its cause has gone, or after another host has taken over."""
    if isinstance(context.original_exception, psycopg.errors.ReadOnlySqlTransaction):
        context.is_disconnect = True


def _discard_if_closed(driver: psycopg.Connection, *_: object) -> None:
    if was_hung_up_on(driver):
        raise DisconnectionError
