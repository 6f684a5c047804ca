import pytest

from tests.support.api import Api


@pytest.fixture
def api(served):
    return Api(served.http)
