import asyncio
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from control_plane.domain.errors import Unavailable
from tests.support.gateway import POLICY
from tests.support.processes import free_port
from trace_store import settings
from trace_store.dialect import StoreDown
from trace_store.migrate import migrate
from trace_store.store import Store

# It dies as a crash would, so that a log or a journal is left unfinished.
OTHER_PROGRAM = """
import os, sqlite3, sys
file = sqlite3.connect(sys.argv[1], isolation_level=None)
file.executescript(sys.argv[2])
os._exit(0) if sys.argv[2].endswith("-- crash") else file.close()
"""


def contents(folder):
    """The `-shm` file is shared memory, in which every reader leaves a mark."""
    return {f.name: f.name.endswith("-shm") or f.read_bytes() for f in folder.iterdir()}


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE bookmarks (url)",
        "CREATE VIEW one AS SELECT 1",
        "PRAGMA application_id=7",
        "PRAGMA journal_mode=WAL; CREATE TABLE notes (text)",
        "PRAGMA journal_mode=WAL; CREATE TABLE notes (text); -- crash",
        "CREATE TABLE notes (text); BEGIN; INSERT INTO notes VALUES (1); -- crash",
    ],
)
def test_another_programs_file_is_refused_and_untouched(sqlite, tmp_path, script):
    subprocess.run([sys.executable, "-c", OTHER_PROGRAM, tmp_path / "esclusa.db", script])
    before = contents(tmp_path)
    with closing(Store(sqlite)) as store, pytest.raises(Unavailable, match="not Esclusa's"):
        asyncio.run(store.write(migrate))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("text", ["\n", "Not a database.\n" * 100])
def test_a_file_that_is_no_database_is_untouched(sqlite, tmp_path, text):
    (tmp_path / "esclusa.db").write_text(text)
    with closing(Store(sqlite)) as store, pytest.raises(Unavailable):
        asyncio.run(store.write(migrate))
    assert contents(tmp_path) == {"esclusa.db": text.encode()}


@pytest.mark.parametrize("command", ["serve", "verify"])
def test_no_command_touches_another_programs_file(sqlite, tmp_path, command):
    with closing(sqlite3.connect(tmp_path / "esclusa.db")) as file:
        file.execute("CREATE TABLE bookmarks (url)")
    before = contents(tmp_path)
    options = ["--policies", POLICY, "--port", str(free_port())] if command == "serve" else []
    done = subprocess.run(
        [sys.executable, "-m", "control_plane", command, "--database", sqlite, *options],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode != 0
    assert "its own table bookmarks" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("version", [(3, 34, 1), (3, 31, 1), (3, 7, 17)])
def test_a_library_that_is_too_old_is_named(sqlite, tmp_path, monkeypatch, version):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    with pytest.raises(Unavailable, match=rf"SQLite 3\.{version[1]}\..* needs 3\.35"):
        Store(sqlite)
    assert contents(tmp_path) == {}


def test_a_commit_is_flushed_past_the_drives_cache_on_macos(sqlite):
    with closing(Store(sqlite)) as store:
        asked = store.read(lambda tx: tx.connection.exec_driver_sql("PRAGMA fullfsync").scalar())
        assert asyncio.run(asked) == 1


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
@pytest.mark.parametrize("name", ["esclusa.db", "link.db"])
def test_nobody_writes_while_a_writer_may_still_checkpoint(sqlite, tmp_path, ending, name):
    """A checkpoint follows a commit, or an erasure's rollback, once SQLite's own lock is free."""
    (tmp_path / "link.db").symlink_to("esclusa.db")

    def put(tx):
        settings.put(tx, "name", "value")

    ended, go_on = threading.Event(), threading.Event()

    def linger(tx):
        tx.connection.exec_driver_sql(ending)
        ended.set()
        go_on.wait()
        tx.connection.exec_driver_sql("BEGIN")

    async def scenario(first, second):
        await first.write(migrate)
        lingering = asyncio.create_task(first.write(linger, timeout=60))
        await asyncio.to_thread(ended.wait, 60)
        try:
            with pytest.raises(StoreDown) as down:
                await second.write(put, timeout=0.1)
            assert down.value.cause == "another process keeps it locked"
            assert await second.read(lambda tx: settings.get(tx, "name")) is None
        finally:
            go_on.set()
        await lingering
        await second.write(put)
        await first.shed_old_pages()
        await second.write(put)

    with closing(Store(sqlite)) as first, closing(Store(f"sqlite:///{tmp_path / name}")) as second:
        asyncio.run(scenario(first, second))
