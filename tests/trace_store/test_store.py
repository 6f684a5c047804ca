import asyncio
import stat
import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from control_plane.domain.errors import Invalid, Unavailable
from tests.support.gateway import connect, sql
from trace_store import settings
from trace_store.dialect import VERSION_TABLE
from trace_store.migrate import migrate
from trace_store.store import Store
from trace_store.tables import metadata


@pytest.fixture
def store(database):
    with closing(Store(database)) as opened:
        asyncio.run(opened.write(migrate))
        yield opened


def value(store):
    return asyncio.run(store.read(lambda tx: settings.get(tx, "name")))


def test_the_migrations_make_exactly_the_tables(store, database):
    with connect(database) as connection:
        options = {
            "version_table": VERSION_TABLE,
            "include_name": lambda name, *_: (
                not (name or "").startswith(("full_text", "texts_by_word"))
            ),
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []


def test_every_key_starts_with_the_tenant():
    assert {next(iter(table.primary_key)).name for table in metadata.sorted_tables} == {"tenant_id"}


def test_another_programs_database_is_refused_by_the_table_in_the_way(database):
    sql(database, "CREATE TABLE events (title TEXT)")
    with closing(Store(database)) as store, pytest.raises(Unavailable, match="own table events"):
        asyncio.run(store.write(migrate))


def test_a_database_from_a_newer_release_is_left_alone(store, database):
    sql(database, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(Unavailable, match="newer Esclusa"):
        asyncio.run(store.write(migrate))


def test_a_transaction_that_fails_leaves_nothing(store):
    def write(tx):
        settings.put(tx, "name", "half done")
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        asyncio.run(store.write(write))
    assert value(store) is None


def test_a_cancelled_transaction_ends_whole_and_frees_its_locks(store):
    working, go_on = threading.Event(), threading.Event()

    def write(tx):
        settings.lock(tx)
        settings.put(tx, "name", "half done")
        working.set()
        go_on.wait()
        settings.put(tx, "name", "done")

    async def scenario():
        task = asyncio.create_task(store.write(write))
        await asyncio.to_thread(working.wait)
        task.cancel()
        go_on.set()
        await asyncio.gather(task, return_exceptions=True)
        assert task.cancelled()
        await store.write(settings.lock)

    asyncio.run(scenario())
    assert value(store) == "done"


def test_sqlite_is_durable_and_private(sqlite, tmp_path):
    def pragmas(tx):
        ask = tx.connection.exec_driver_sql
        return ask("PRAGMA journal_mode").scalar(), ask("PRAGMA synchronous").scalar()

    with closing(Store(sqlite)) as store:
        assert asyncio.run(store.read(pragmas)) == ("wal", 2)
    assert stat.S_IMODE((tmp_path / "esclusa.db").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "url", ["esclusa.db", "mysql://host/name", "sqlite://", "sqlite:///:memory:"]
)
def test_a_url_that_names_no_durable_store_is_refused(url):
    with pytest.raises(Invalid, match="sqlite:///PATH"):
        Store(url)
