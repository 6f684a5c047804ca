"""What must be true of the SQLite library and of a file before anything is written to it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from control_plane.domain.errors import Unavailable
from trace_store.dialect import VERSION_TABLE, NotOurs

_OLDEST = (3, 35)  # the first with RETURNING
_SMALLEST_PAGE = 512
_FIX = "Use a Python that has a newer one, or PostgreSQL."


def require_library() -> None:
    found = f"This Python has SQLite {'.'.join(map(str, sqlite3.sqlite_version_info))}"
    if sqlite3.sqlite_version_info < _OLDEST:
        raise Unavailable(f"{found}, and Esclusa needs 3.35 or later. {_FIX}")
    with closing(sqlite3.connect(":memory:")) as scratch:
        try:
            scratch.execute("SELECT * FROM json_each('[]')")
        except sqlite3.OperationalError:
            raise Unavailable(f"{found}, built without its JSON functions. {_FIX}") from None


def create_if_missing(path: Path) -> None:
    """It will hold private data, so it is made readable by its owner alone."""
    try:
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise Unavailable(f"The database {path} cannot be created: {error.strerror}.") from None


def require_ours_or_empty(path: Path) -> None:
    """An ordinary connection would finish another program's journal, or leave a log beside it."""
    path = path.resolve()
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as file:
        schema = file.execute("SELECT type, name FROM sqlite_master ORDER BY rowid").fetchall()
        if ("table", VERSION_TABLE) in schema:
            return
        if schema:
            raise NotOurs(" ".join(schema[0]))
        for mark in ("application_id", "user_version"):
            if file.execute(f"PRAGMA {mark}").fetchone()[0]:
                raise NotOurs(mark)
    if 0 < path.stat().st_size < _SMALLEST_PAGE:  # SQLite takes a file of one byte for an empty one
        raise NotOurs("contents")
