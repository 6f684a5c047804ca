import gc
import os

import pytest
from hypothesis import settings

from tests.support.api import Api
from tests.support.gateway import running
from tests.support.postgres import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The developer's own gateway and collector must never be reached from a test.
for name in list(os.environ):
    if name.startswith(("ESCLUSA_", "OTEL_")) and name != "ESCLUSA_OPA_BINARY":
        del os.environ[name]


def pytest_collection_finish():
    """The agent frameworks load many objects, which each full collection would walk."""
    gc.freeze()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    """Whatever uses this runs on both stores."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('store')}/esclusa.db"


@pytest.fixture
def database(new_database):
    return new_database()


@pytest.fixture
def sqlite(tmp_path):
    """For a test that the store plays no part in."""
    return f"sqlite:///{tmp_path}/esclusa.db"


@pytest.fixture(scope="session")
def gateway(new_database):
    """Shared, with the policy in tests/support/policy. A test keeps to its own tenant."""
    with running(new_database()) as shared:
        yield shared


@pytest.fixture
def api(gateway):
    return Api(gateway.http)


@pytest.fixture
def run(api):
    return api.run()
