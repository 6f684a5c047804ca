"""One policy governs the same agent in the same way, in every runtime."""

import socket
from contextlib import suppress

import pytest

from esclusa import Denied, Esclusa, NoEffect, Unreachable
from tests.integrations.runtimes import ADAPTERS, QUESTION, Paused, Plain
from tests.integrations.shop import LOOK_UP, TOKENS_A_TURN, refund


@pytest.fixture(params=[Plain, *ADAPTERS])
def runtime(request, shop, client):
    return request.param(shop, client)


@pytest.fixture
def paused(runtime, shop):
    paused = runtime.start(LOOK_UP, refund(250))
    assert (type(paused), shop.refunds) == (Paused, [])
    return paused


@pytest.fixture
def nobody(key):
    """A client whose port is held by this test, and not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with Esclusa(f"http://127.0.0.1:{held.getsockname()[1]}", key, retries=0) as client:
            yield client


def results(trace):
    return [call["result"] for call in trace["toolCalls"]]


def test_an_allowed_read_runs_and_the_whole_run_is_on_record(runtime, shop, trace):
    assert runtime.start(LOOK_UP, "It cost 300.") == "It cost 300."
    recorded = trace()
    [call] = recorded["toolCalls"]
    assert shop.lookups == ["A-1"]
    assert (call["callId"], call["result"], call["output"]) == ("c1", "success", {"total": 300})
    assert [said for step in recorded["steps"] for said in step["userMessages"]] == [QUESTION]
    assert recorded["counters"]["tokens"] == 2 * TOKENS_A_TURN
    assert recorded["finalStatus"] == "completed"


def test_the_model_reads_a_denial_and_corrects_itself(runtime, shop, trace):
    assert runtime.start(LOOK_UP, refund(500), refund(400), refund(80), "Done.") == "Done."
    assert "Refund at most 300" in runtime.script.heard[2]
    assert (shop.refunds, results(trace())) == ([80], ["success", "denied", "denied", "success"])


def test_a_large_refund_pauses_and_runs_once_it_is_approved(runtime, paused, shop, decide, trace):
    assert trace()["finalStatus"] == "needs_approval"
    decide()
    assert runtime.resume(paused, "Done.") == "Done."
    assert (shop.refunds, trace()["finalStatus"]) == ([250], "completed")


def test_the_frameworks_own_approval_grants_nothing(runtime, paused, shop, decide):
    paused = runtime.resume(paused, refund(250))
    assert (type(paused), shop.refunds) == (Paused, [])
    decide()
    assert (runtime.resume(paused, "Done."), shop.refunds) == ("Done.", [250])


def test_a_rejection_reaches_the_model_with_its_reason(runtime, paused, shop, decide):
    decide("reject", "No photo was sent.")
    assert (runtime.resume(paused, "Sorry."), shop.refunds) == ("Sorry.", [])
    assert "No photo was sent." in runtime.script.heard[-1]


def test_a_state_resumed_twice_refunds_once(runtime, paused, shop, decide):
    decide()
    assert [runtime.resume(paused, "Done.") for _ in range(2)] == ["Done.", "Done."]
    assert shop.refunds == [250]
    assert "already granted" in runtime.script.heard[-1]


def test_a_call_beside_a_held_one_runs_once(runtime, shop, decide):
    paused = runtime.start(LOOK_UP, [LOOK_UP, refund(250)])
    decide()
    assert runtime.resume(paused, "Done.") == "Done."
    assert (shop.lookups, shop.refunds) == (["A-1", "A-1"], [250])


def test_a_kill_switch_beats_a_granted_approval(runtime, paused, shop, decide, api):
    decide()
    api.switch("tool", "issue_refund")
    assert (runtime.resume(paused, "Not now."), shop.refunds) == ("Not now.", [])
    assert "switched off" in runtime.script.heard[-1]


@pytest.mark.parametrize("turn", [LOOK_UP, "An unchecked answer."], ids=["call", "answer"])
def test_an_unreachable_gateway_allows_nothing(runtime, shop, nobody, turn):
    cut_off = type(runtime)(shop, nobody)
    with pytest.raises(Exception, match="nothing is allowed") as raised:
        cut_off.start(turn)
    assert Unreachable in (raised.type, type(raised.value.__cause__))
    assert (shop.lookups, "unchecked" in cut_off.history()) == ([], False)


def test_no_part_of_a_denied_answer_is_left_to_read(runtime, trace):
    with pytest.raises(Denied, match="Leave the code out") as raised:
        runtime.start(LOOK_UP, "Use VOUCHER-9.")
    assert "VOUCHER" not in runtime.history() + repr(raised.value) + repr(vars(raised.value))
    assert trace()["finalStatus"] == "policy_blocked"


@pytest.mark.parametrize(("fault", "result"), [(TimeoutError, "pending"), (NoEffect, "failed")])
def test_only_a_certain_failure_lets_a_write_be_tried_again(runtime, shop, trace, fault, result):
    shop.faults.append(fault("The bank."))
    with suppress(fault):  # one framework tells the model instead
        runtime.start(LOOK_UP, refund(80), "It failed.")
    assert results(trace()) == ["success", result]
    assert "The bank." in str(trace()["toolCalls"][1]["output"])
    runtime.start(LOOK_UP, refund(80), "Done.", run_id="ticket-8")
    assert shop.refunds == ([80] if fault is NoEffect else [])


def test_one_agent_serves_many_users_and_a_key_spans_their_runs(runtime, shop, trace):
    for run_id, user in [("first", "user:1"), ("second", "user:2")]:
        runtime.start(LOOK_UP, refund(80), "Done.", run_id=run_id, user=user)
        assert trace(run_id)["userOrEvent"] == user
    assert (shop.refunds, results(trace("second"))) == ([80], ["success", "denied"])
