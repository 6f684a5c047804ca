import asyncio
import resource
import shutil
from contextlib import closing

import psycopg
import pytest

from tests.support.gateway import POLICY, connect, everything_stored, running
from tests.support.postgres import USER
from tests.support.processes import Served, eventually
from trace_store.migrate import migrate
from trace_store.probe import WriteProbe
from trace_store.store import Store


def readiness(gateway):
    return gateway.http.get("/readyz").status_code


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It needs Linux.")
def test_sqlite_is_not_ready_while_it_cannot_grow(sqlite, tmp_path):
    with Served(sqlite, POLICY) as served:
        pid, size = served.process.pid, resource.RLIMIT_FSIZE
        unlimited = resource.prlimit(pid, size)
        for room in (None, 0, 32 * 1024):
            limit = 0 if room is None else (tmp_path / "esclusa.db-wal").stat().st_size + room
            resource.prlimit(pid, size, (limit, unlimited[1]))
            assert readiness(served) == 503
            resource.prlimit(pid, size, unlimited)
            assert readiness(served) == 200
        assert served.api.run().step()["decision"] == "allow"


def test_postgresql_is_not_ready_while_it_can_make_no_file(postgres):
    (scratch := postgres.folder / "data/base/pgsql_tmp").mkdir(exist_ok=True)
    if USER:
        shutil.chown(scratch, **USER)
    with running(postgres.new_database()) as gateway:
        scratch.chmod(0o500)
        try:
            assert readiness(gateway) == 503
        finally:
            scratch.chmod(0o700)
        assert readiness(gateway) == 200


def test_postgresql_is_not_ready_while_it_is_read_only(postgres):
    name = (url := postgres.new_database()).rpartition("/")[2]
    with running(url) as gateway, psycopg.connect(postgres.url("postgres"), autocommit=True) as dba:
        dba.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        ended = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
        dba.execute(ended, [name])
        assert [readiness(gateway), readiness(gateway)] == [503, 503]
        dba.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
        eventually(lambda: readiness(gateway) == 200)


def test_a_store_that_someone_keeps_locked_is_not_ready(database):
    with running(database, store_seconds=2) as gateway:
        with connect(database) as holder:
            holder.exec_driver_sql("UPDATE log_head SET position = position")
            assert readiness(gateway) == gateway.api.run().send().status_code == 503
        eventually(lambda: readiness(gateway) == 200)


def test_probes_that_come_together_share_one_write_that_leaves_nothing(database, monkeypatch):
    async def ask_together(probe):
        await asyncio.gather(*(probe.require_writable() for _ in range(50)))

    with closing(Store(database)) as store:
        asyncio.run(store.write(migrate))
        before, write, writes = everything_stored(database), store.write, []
        monkeypatch.setattr(store, "write", lambda work: writes.append(work) or write(work))
        asyncio.run(ask_together(WriteProbe(store)))
    assert (len(writes), everything_stored(database)) == (1, before)
