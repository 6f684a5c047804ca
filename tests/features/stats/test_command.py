import pytest

from tests.support.api import Api


@pytest.fixture
def api(served):
    return Api(served.http)


def test_stats_sum_up_a_period(esclusa, api, run):
    run.report(run.call("get_order", order_id="A-1"))
    run.report(run.call("get_order", order_id="A-2"), "failed")
    run.call("get_order")
    api.approver("finance").decide(run.call("wire_money"))
    summary = " ".join(esclusa("stats", "--tenant", api.tenant, "--since", "2h").split())
    for expected in ("code invalid_arguments 1", "get_order 1 1 0 50.0%", "1 approved", "Wait"):
        assert expected in summary
    assert "get_order" not in esclusa("stats", "--tenant", api.tenant, "--until", "2h")
