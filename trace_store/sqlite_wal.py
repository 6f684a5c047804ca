"""Keeps a checkpoint of SQLite's write-ahead log from overlapping another connection's write.

Before 3.51.3 (3.50.7 and 3.44.6 on their branches), that overlap can lose committed transactions.
SQLite's write lock does not prevent it: the automatic checkpoint runs after a commit has let that
lock go, and an explicit one that cannot get it goes ahead without. So a connection that writes
takes a second lock first, and keeps it until it is back in the pool.
"""

import fcntl
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from trace_store.dialect import ROOM_BYTES, StoreDown


class WalConnection(sqlite3.Connection):
    """The lock is on the log itself, which lasts as long as any connection does.

    SQLite keeps its own locks on other files, so closing this one cannot drop them.
    """

    _log: int | None = None

    def open_log(self) -> None:
        self.execute("PRAGMA schema_version").fetchall()  # the first read creates the log
        self._path = Path(f"{self.execute('PRAGMA database_list').fetchall()[0][2]}-wal")
        try:
            self._log = os.open(self._path, os.O_RDONLY)
        except OSError as error:
            raise StoreDown(f"its write-ahead log cannot be opened: {error.strerror}") from None

    def try_lock(self) -> bool:
        assert self._log is not None
        with suppress(BlockingIOError):
            fcntl.flock(self._log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def unlock(self) -> None:
        if self._log is not None:
            fcntl.flock(self._log, fcntl.LOCK_UN)

    def require_room(self) -> None:
        """Writes as far out as the log would, so that quotas and limits on size count too."""
        try:
            with TemporaryFile(dir=self._path.parent) as scratch:
                scratch.seek(self._path.stat().st_size)
                scratch.write(os.urandom(ROOM_BYTES))
        except OSError as error:
            raise StoreDown(f"it cannot grow: {error.strerror}") from None

    def close(self) -> None:
        super().close()
        if self._log is not None:
            os.close(self._log)
            self._log = None
