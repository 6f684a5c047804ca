"""The little that differs between the two databases."""

import logging
import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, Protocol

from sqlalchemy import Connection, Engine, Table
from sqlalchemy.exc import DBAPIError

from control_plane.domain.errors import Unavailable

VERSION_TABLE = "esclusa_schema"
ROOM_BYTES = 256 * 1024
"""With less than this to grow into, a store counts as full."""


log = logging.getLogger(__name__)


class NotOurs(Unavailable):
    def __init__(self, sign: str) -> None:
        super().__init__(
            f"This database is not Esclusa's, and has its own {sign}. "
            "Give Esclusa a database to itself."
        )


class StoreDown(Unavailable):
    """The cause may name hosts and users, so it goes to the operator and not to the caller."""

    def __init__(self, cause: object) -> None:
        super().__init__("The store is not answering. Do not act on this; try again shortly.")
        self.cause = str(cause).strip()


def store_failed(error: Exception) -> StoreDown:
    down = StoreDown(error.orig if isinstance(error, DBAPIError) else error)
    log.warning("The store failed: %s", down.cause)
    return down


class Lock(IntEnum):
    """Kinds of lock. A transaction takes them in this order, so no two can deadlock."""

    GATEWAY = 1
    PROMPT = 2
    RUN = 3
    INDEXES = 4
    SWITCH = 6
    ADMIN_LOG = 7

    def on(self, name: Sequence[str]) -> tuple[int, int]:
        """Two names with one checksum merely wait for each other."""
        return self.value, zlib.crc32("\0".join(name).encode()) >> 1


class Dialect(Hashable, Protocol):
    engine: Engine

    def require_unicode(self, connection: Connection) -> None:
        """Refuse a database that could not hold every text."""

    def require_room(self, connection: Connection) -> None:
        """Fail unless the disk takes `ROOM_BYTES` more. Nothing is left on it."""

    def install(self, connection: Connection) -> None:
        """Once the tables are there, add whatever else this release needs in the database."""

    def begin(self, connection: Connection, write: bool, timeout: float, idle: float) -> None:
        """A client that stays silent for `idle` seconds loses its locks."""

    def commit(self, connection: Connection, events: Sequence[Mapping[str, Any]]) -> None:
        """The events take the next positions in the log, which is what orders all commits."""

    def lock(self, connection: Connection, kind: Lock, names: Iterable[Sequence[str]]) -> None: ...

    def interrupt(self, connection: Connection) -> None:
        """From another thread, make whatever the connection is waiting for fail."""

    def shed_old_pages(self, connection: Connection) -> None:
        """Outside a transaction, drop what copies of overwritten rows can be dropped."""

    def insert(
        self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], tail: str
    ) -> None:
        """All the rows, as cheaply as the driver can take them. `tail` ends the statement."""

    def lookup(self, table: Table, columns: Sequence[str]) -> str:
        """From `FROM` on: the rows `t` that match the JSON arrays in `:keys`, one probe each."""
