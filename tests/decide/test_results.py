import pytest

from tests.support.api import call, codes


def results(run):
    return [made["result"] for made in run.trace()["toolCalls"]]


def test_a_call_is_pending_until_its_first_final_result(run):
    check = run.call("send_email", to="a")
    run.report(check, "unknown")
    assert results(run) == ["pending"]
    run.report(check, "success", {"id": 1})
    run.report(check, "failed")
    [made] = run.trace()["toolCalls"]
    assert (made["result"], made["output"]) == ("success", {"id": 1})
    assert codes(run.call("send_email", to="a")) == ["duplicate_call"]


@pytest.mark.parametrize("tool", ["drop_database", "wire_money", None])
def test_only_an_allowed_call_takes_a_result(run, tool):
    before = run.step(toolCalls=[call(tool, "c1")] if tool else [])
    result = {"callId": "c1", "status": "success"}
    response = run.send(toolResults=[result], toolCalls=[call("search_web")])
    assert response.status_code == 409
    assert run.trace()["stateVersion"] == before["stateVersion"]


def test_usage_adds_up_exactly(run):
    for _ in range(3):
        run.step(usage={"tokens": 100, "costUsd": 0.1})
    assert run.trace()["counters"] == {"tokens": 300, "costUsd": 0.3}


def test_the_rollback_path_covers_the_writes_that_may_have_run(api, run):
    run.call("get_order", order_id="A-1")
    run.report(run.call("send_email"), "failed")
    assert "rollbackPath" not in run.trace()
    run.call("issue_refund", "r1", amount=5)
    assert run.trace()["rollbackPath"] == (
        "issue_refund (r1): Void the refund in the billing console. To stop further calls: "
        f"esclusa switch on tool issue_refund --tenant {api.tenant} --reason REASON"
    )
