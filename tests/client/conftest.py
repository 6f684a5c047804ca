from pathlib import Path

import pytest

from tests.support.api import Api
from tests.support.processes import Served

STARTER = Path(__file__).parents[2] / "examples/starter"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('client')}/esclusa.db"
    with Served(database, STARTER, env={"ESCLUSA_MAX_REQUEST_BYTES": "100000"}) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture
def key(api):
    return api.with_key("agent", tenantId=api.tenant, agent="support").key
