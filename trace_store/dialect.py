"""The little that differs between the two databases."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, Protocol

from sqlalchemy import Connection, Engine, Table

from control_plane.domain.errors import Unavailable

VERSION_TABLE = "esclusa_schema"
ROOM_BYTES = 256 * 1024
"""With less than this to grow into, a store counts as full."""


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


class Lock(IntEnum):
    """Kinds of lock. A transaction takes them in this order, so no two can deadlock."""

    GATEWAY = 1
    TRANSMISSION = 2
    RUN = 3
    CLAIM = 4
    COUNTER = 5
    SWITCH = 6
    ADMIN_LOG = 7


class Dialect(Hashable, Protocol):
    engine: Engine
    writers: int
    """How many transactions of one process may write at once."""

    def require_unicode(self, connection: Connection) -> None:
        """Refuse a database that could not hold every text."""

    def require_room(self, connection: Connection) -> None:
        """Fail unless the disk takes `ROOM_BYTES` more. Nothing is left on it."""

    def begin(self, connection: Connection, write: bool, timeout: float) -> None: ...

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
