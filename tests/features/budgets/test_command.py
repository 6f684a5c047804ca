import pytest

from tests.support.api import Api


@pytest.fixture
def api(served):
    return Api(served.http)


def test_budgets_show_use_against_limit(esclusa, api, run):
    run.call("issue_refund", order_id="A-1", amount=80.5)
    assert "80.5 of 1000" in esclusa("budgets", "--tenant", api.tenant)
