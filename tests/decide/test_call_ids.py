"""Call ids and empty arguments, as providers really send them."""

import secrets

import pytest

from tests.support.api import call, codes
from tests.support.gateway import damage_in


def results(run):
    return [(made["result"], made.get("output")) for made in run.trace()["toolCalls"]]


@pytest.mark.parametrize(
    "call_id",
    ["call_1__thought__" + secrets.token_hex(192), secrets.token_hex(4096), "呼" * 8192],
    ids=["signed", "longest", "wide"],
)
def test_a_long_id_is_judged_and_takes_its_result(run, call_id):
    twin = call_id[:-1] + "~"
    checks = run.step(toolCalls=[call("send_email", call_id), call("shell", twin)])["checks"]
    assert [(c["callId"], c["decision"]) for c in checks] == [(call_id, "allow"), (twin, "allow")]
    run.report(checks[0], output="Sent.")
    assert results(run) == [("success", "Sent."), ("pending", None)]
    assert run.call("send_email")["original"]["callId"] == call_id
    assert run.answer("So.", {"source": f"tool:{call_id}", "quote": "Sent."})["decision"] == "allow"


def test_an_id_past_the_limit_is_refused_by_name(run):
    refused = run.send(toolCalls=[call("shell", "x" * 8193)])
    assert refused.status_code == 422
    assert "callId: String should have at most 8192" in refused.json()["detail"]


def test_an_empty_id_is_no_id(run):
    calls = [{"callId": empty, "name": "search_web"} for empty in ("", "", None)]
    checks = run.step(toolCalls=calls)["checks"]
    assert len({check["callId"] for check in checks if check["decision"] == "allow"}) == 3


@pytest.mark.parametrize("nothing", ["", " \n", None])
def test_no_arguments_are_an_empty_object(run, nothing):
    def send(name):
        return run.check(toolCalls=[{"name": name, "arguments": nothing}])

    assert send("send_email")["decision"] == "allow"
    assert run.trace()["toolCalls"][0]["arguments"] == {}
    assert codes(run.call("send_email")) == ["duplicate_call"]
    assert codes(send("get_order")) == ["invalid_arguments"]


def test_an_id_is_free_again_once_its_call_is_over_and_each_keeps_its_result(gateway, run):
    run.report(run.call("get_order", "call_0", order_id="A-1"), output="first")
    run.report(run.call("send_email", "call_0", to="a"), "failed", "second")
    run.call("drop_database", "call_0")
    run.call("wire_money", "call_0")
    run.report(run.call("send_email", "call_0", to="b"), "failed", "fifth")
    run.report(run.call("send_email", "call_0", to="b"), output="sixth")
    assert results(run) == [
        ("success", "first"),
        ("failed", "second"),
        ("denied", None),
        ("pending", None),
        ("failed", "fifth"),
        ("success", "sixth"),
    ]
    assert run.answer("So.", {"source": "tool:call_0", "quote": "first"})["decision"] == "allow"
    assert damage_in(gateway.database) == []


def test_an_id_stays_taken_while_its_call_may_be_running(run):
    run.report(run.call("send_email", "call_0"), "unknown")
    assert codes(run.call("search_web", "call_0")) == ["call_id_conflict"]


@pytest.mark.parametrize("key", [None, "mail:1"])
def test_a_write_stays_granted_after_its_id_has_moved_on(gateway, api, run, key):
    run.report(run.call("send_email", "call_0", key, to="a"))
    run.report(run.call("search_web", "call_0"), "failed")
    again = run.call("send_email", "call_0", key, to="a")
    assert again["original"] == {"runId": run.id, "callId": "call_0", "result": "success"}
    api.ok("DELETE", run.path, tenantId=api.tenant)
    assert codes(api.run().call("send_email", key=key, to="a")) == ["duplicate_call"] * bool(key)
    assert damage_in(gateway.database) == []


@pytest.mark.parametrize("amount", [10, 20], ids=["the same write", "another"])
def test_a_failure_that_may_be_the_last_one_resent_gives_nothing_back(run, amount):
    first = run.call("issue_refund", "call_0", amount=10)
    run.report(first, "failed", "The bank is down.")
    second = run.call("issue_refund", "call_0", amount=amount)
    assert codes(run.report(first, "failed", "The bank is down."), "flag") == ["result_ignored"]
    assert codes(run.call("issue_refund", "call_1", amount=amount)) == ["duplicate_call"]
    assert run.trace()["counters"]["refunded"] == amount

    run.report(second, "failed", "Checked with the bank: nothing was paid.")
    assert run.call("issue_refund", "call_0", amount=amount)["decision"] == "allow"


def test_a_doubted_failure_does_not_keep_the_id(run):
    for to in ("a", "b"):
        run.report(run.call("send_email", "call_0", to=to), "failed")
    assert run.call("search_web", "call_0")["decision"] == "allow"
