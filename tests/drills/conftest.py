"""One gateway for each store goes through all the drills, so each must leave it well."""

import os
import subprocess

import pytest

from tests.drills.ledger import POLICY
from tests.drills.load import Load
from tests.support.api import ADMIN_KEY
from tests.support.postgres import Postgres
from tests.support.processes import Served, eventually

ROUNDS = int(os.environ.get("DRILL_ROUNDS", "1"))
CLIENTS = 12
SETTINGS = {"ESCLUSA_ADMIN_KEY": ADMIN_KEY, "ESCLUSA_STORE_SECONDS": "2", "ESCLUSA_MAX_QUEUE": "16"}


class Supervised(Served):
    def __init__(self, database):
        super().__init__(database, POLICY, env=SETTINGS)
        self.database = database

    def restart(self):
        """As a supervisor does: once the process has ended, the same command again."""
        self.process.wait(60)
        self.process = subprocess.Popen(
            self.process.args, env=os.environ | SETTINGS, stdout=self._log, stderr=self._log
        )
        eventually(self.is_ready, 60)


@pytest.fixture(scope="module")
def own_postgres():
    """Not the shared one, since it is going to be stopped."""
    with Postgres(durable=True) as server:
        yield server


@pytest.fixture(scope="module")
def on_postgresql(own_postgres):
    with Supervised(own_postgres.new_database()) as served:
        yield served


@pytest.fixture(scope="module")
def on_sqlite(tmp_path_factory):
    with Supervised(f"sqlite:///{tmp_path_factory.mktemp('store')}/esclusa.db") as served:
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
