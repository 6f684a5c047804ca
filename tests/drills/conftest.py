"""One gateway for each store goes through all the drills, so each must leave it well."""

import os

import pytest

from tests.drills.ledger import POLICY
from tests.drills.load import Load
from tests.support.postgres import Postgres
from tests.support.processes import Served

ROUNDS = int(os.environ.get("DRILL_ROUNDS", "1"))
CLIENTS = 12
SETTINGS = {"ESCLUSA_STORE_SECONDS": "2", "ESCLUSA_MAX_QUEUE": "16"}


@pytest.fixture(scope="module")
def own_postgres():
    """Not the shared one, since it is going to be stopped."""
    with Postgres(durable=True) as server:
        yield server


@pytest.fixture(scope="module")
def on_postgresql(own_postgres):
    with Served(own_postgres.new_database(), POLICY, env=SETTINGS) as served:
        yield served


@pytest.fixture(scope="module")
def on_sqlite(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('store')}/esclusa.db"
    with Served(database, POLICY, env=SETTINGS) as served:
        yield served


@pytest.fixture(params=["sqlite", "postgresql"])
def served(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture
def drill(served):
    """Strikes under load, waits for service to resume, and holds the ledger against the store."""

    def run(strike):
        load = Load(served.url)
        with load.clients(CLIENTS):
            load.await_grants(20)
            for _ in range(ROUNDS):
                strike(load)
                load.await_grants(30)
        print(f"\n{load.ledger}")
        assert load.ledger.breaches(served.database) == {}
        return load.ledger

    return run
