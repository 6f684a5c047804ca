import pytest

from tests.support.api import Api, call, codes

ONCE = {"Idempotency-Key": "transmission-1"}
REFUND = [call("issue_refund", amount=80)]


@pytest.mark.parametrize("status", [None, "unknown", "success"])
def test_a_write_that_may_have_run_is_not_granted_again(run, status):
    first = run.call("send_email", "c1", to="a")
    if status:
        run.report(first, status)
    for call_id in ("c1", "c2"):
        again = run.call("send_email", call_id, to="a")
        assert codes(again) == ["duplicate_call"]
        assert again["original"] == {"runId": run.id, "callId": "c1", "result": status or "pending"}
    assert run.report(first)["decision"] == "allow"


@pytest.mark.parametrize("call_id", ["c1", "c2"])
def test_a_failed_write_may_be_tried_again(run, call_id):
    run.report(run.call("send_email", "c1", to="a"), "failed")
    run.report(run.call("send_email", call_id, to="a"))
    assert [made["result"] for made in run.trace()["toolCalls"]] == ["failed", "success"]


def test_an_idempotency_key_spans_a_tenants_runs_and_no_further(gateway, api, run):
    assert run.call("send_email", key="k", to="a")["decision"] == "allow"
    assert api.run().call("send_email", key="k", to="a")["original"]["runId"] == run.id
    assert codes(api.run().call("send_email", key="k", to="b")) == ["idempotency_conflict"]
    assert Api(gateway.http).run().call("send_email", key="k", to="a")["decision"] == "allow"


def test_reads_and_repeatable_tools_may_repeat_but_one_call_id_runs_once(run):
    reply = run.step(toolCalls=[call("search_web"), call("shell")] * 2)
    assert reply["decision"] == "allow"
    assert codes(run.call("shell", reply["checks"][1]["callId"])) == ["duplicate_call"]


def test_a_duplicate_is_seen_within_one_step(run):
    assert [codes(c) for c in run.step(toolCalls=REFUND * 2)["checks"]] == [[], ["duplicate_call"]]


def test_a_call_id_names_one_open_call(run):
    first = run.call("get_order", "c1", order_id="A-1")
    assert codes(run.call("get_order", "c1", order_id="A-2")) == ["call_id_conflict"]
    run.report(first)
    assert [made["result"] for made in run.trace()["toolCalls"]] == ["success", "denied"]


def test_an_atomic_step_grants_and_spends_nothing_unless_all_is_allowed(api, run):
    calls = [*REFUND, call("wire_money")]
    reply = run.step(atomic=True, toolCalls=calls)
    assert reply["decision"] == "escalate"
    assert [codes(c) for c in reply["checks"]] == [["step_not_granted"], ["approval_required"]]
    assert run.trace()["counters"] == {}

    api.approver("finance").decide(reply["checks"][1])
    spoilt = run.step(atomic=True, toolCalls=[*calls, call("drop_database")])
    assert [codes(c) for c in spoilt["checks"]][:2] == [["step_not_granted"]] * 2
    assert run.step(atomic=True, toolCalls=calls)["decision"] == "allow"


def test_a_repeated_transmission_gets_the_first_reply_and_spends_nothing(api):
    run = api.with_key("agent").run()
    first = run.step(ONCE, toolCalls=REFUND, usage={"tokens": 5})
    assert run.step(ONCE, usage={"tokens": 5}, toolCalls=REFUND) == first | {"replayed": True}
    assert run.trace()["stateVersion"] == first["stateVersion"]


def test_a_repeat_finds_the_run_id_that_was_generated(api):
    agent = api.with_key("agent")
    body = {"tenantId": api.tenant, "agent": "support", "userOrEvent": "u"}
    replies = [agent.ok("POST", "/evaluate", body, ONCE) for _ in range(2)]
    assert [run["runId"] for run in api.items("/runs")] == [replies[0]["runId"]]
    assert replies[1] == replies[0] | {"replayed": True}


def test_a_transmission_is_bound_to_its_body_its_key_and_one_day(gateway, api):
    run = api.with_key("agent").run()
    run.step(ONCE, goal="One.")
    assert run.send(ONCE, goal="Two.").status_code == 422
    assert not run.on(api.with_key("agent")).step(ONCE, goal="One.")["replayed"]
    gateway.clock.advance(hours=24)
    assert not run.step(ONCE, goal="Two.")["replayed"]


def test_a_repeat_does_not_get_past_a_switch_a_closed_run_or_a_revoked_key(api):
    agent = api.with_key("agent")
    run, calls = agent.run(), [*REFUND, call("search_web")]
    first = run.step(ONCE, toolCalls=calls)

    api.switch("tool", "issue_refund")
    stopped = run.step(ONCE, toolCalls=calls)
    assert [codes(check) for check in stopped["checks"]] == [["kill_switch"], []]
    assert stopped["checks"][0]["callId"] == first["checks"][0]["callId"]
    assert "kill_switch" in run.trace()["stopReason"]
    api.lift("tool", "issue_refund")

    run.close()
    assert codes(run.step(ONCE, toolCalls=calls)) == ["run_closed"]
    api.ok("DELETE", f"/admin/keys/{agent.key_id}")
    assert run.send(ONCE, toolCalls=calls).status_code == 401


def test_a_duplicate_tells_the_operator_alone_of_the_setting_that_would_allow_it(run):
    for call_id, key, is_a_setting in ((None, None, True), ("c1", None, False), (None, "k", False)):
        run.call("send_email", call_id, key, to=f"{call_id} {key}")
        [reason] = run.call("send_email", call_id, key, to=f"{call_id} {key}")["reasons"]
        assert reason["code"] == "duplicate_call"
        assert ("repeatable: true" in reason.get("hint", "")) == is_a_setting
        assert "repeatable" not in reason["message"]
