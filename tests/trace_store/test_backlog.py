"""The indexes that follow the log, driven by hand while no gateway does."""

import asyncio
from contextlib import closing

import pytest

from control_plane import app
from tests.support.gateway import damage_in, running, sql
from trace_store import backlog, settings
from trace_store.store import Store


@pytest.fixture
def gateway(database, monkeypatch):
    monkeypatch.setattr(app, "_INDEX_SECONDS", 60)
    with running(database) as gateway:
        yield gateway


def transact(database, work):
    with closing(Store(database)) as store:
        return asyncio.run(store.write(work))


def read_a_batch(database):
    batch = transact(database, lambda tx: backlog.read(tx, backlog.next_span(tx)))
    rows = batch.rows(transact(database, settings.digester))
    return lambda: transact(database, lambda tx: backlog.write(tx, batch, rows))


def test_a_batch_is_written_once_and_never_over_an_erasure(gateway):
    api, database = gateway.api, gateway.database
    kept, erased = api.run(), api.run(goal="divorce")
    kept.call("get_order", order_id="A-1")
    erased.call("get_order", order_id="A-2")
    assert damage_in(database) == []

    write_late = read_a_batch(database)
    api.ok("DELETE", erased.path, reason="Asked.")
    write_late()
    assert api.items("/runs", q="divorce") == api.items("/runs", argument="A-2") == []

    kept.call("get_order", order_id="A-3")
    write_again = read_a_batch(database)
    kept.call("get_order", order_id="A-4")
    assert len(api.items("/runs", argument="A-4")) == 1
    write_again()
    assert transact(database, backlog.next_span) is None
    assert damage_in(database) == []


def test_a_damaged_event_does_not_hold_back_the_rest(gateway):
    damaged, later = gateway.api.run(), gateway.api.run()
    damaged.call("get_order", order_id="A-1")
    sql(gateway.database, "UPDATE events SET payload = '{' WHERE type = 'proposal.checked'")
    later.call("get_order", order_id="A-2")
    assert [run["runId"] for run in gateway.api.items("/runs", tool="get_order")] == [later.id]
