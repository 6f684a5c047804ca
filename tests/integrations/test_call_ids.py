"""Call ids as models send them. A framework that itself refuses a kind is left out of its test."""

from itertools import repeat

import pytest

from tests.integrations.runtimes import (
    ADAPTERS,
    AsyncLangChain,
    LangChain,
    OpenAIAgents,
    PydanticAI,
)
from tests.integrations.shop import LOOK_UP, Call, refund


def look_up(order_id):
    return Call("get_order", {"order_id": order_id})


def results(trace):
    return [
        (call["name"], call["result"])
        for call in trace()["toolCalls"]
        if call["result"] != "denied"
    ]


@pytest.mark.parametrize("adapter", ADAPTERS)
@pytest.mark.parametrize("length", [400, 8192])
def test_a_long_id_is_kept_whole(adapter, shop, client, trace, length):
    runtime, ids = adapter(shop, client), [end.rjust(length, "x") for end in "12"]
    runtime.script.ids = iter(ids)
    runtime.start(LOOK_UP, refund(80), "Done.")
    calls = trace()["toolCalls"]
    assert [(call["callId"], call["result"]) for call in calls] == [(i, "success") for i in ids]


@pytest.mark.parametrize("adapter", [LangChain, AsyncLangChain, PydanticAI])
@pytest.mark.parametrize("call_id", ["", "call_0"])
def test_one_id_for_every_turn_grants_each_write_once(adapter, shop, client, trace, call_id):
    runtime = adapter(shop, client)
    runtime.script.ids = repeat(call_id)
    runtime.start(LOOK_UP, refund(80), refund(80), "Done.")
    assert shop.refunds == [80]
    assert results(trace) == [("get_order", "success"), ("issue_refund", "success")]


@pytest.mark.parametrize("adapter", [LangChain, AsyncLangChain])
@pytest.mark.parametrize("call_id", ["", "call_0"])
def test_parallel_calls_that_share_an_id_keep_their_results(adapter, shop, client, trace, call_id):
    def get_order(order_id: str) -> dict:
        """Looks an order up."""
        return {"order_id": order_id}

    shop.tools[0] = get_order
    runtime = adapter(shop, client)
    runtime.script.ids = repeat(call_id)
    runtime.start([look_up(order) for order in "ABC"], "Done.")
    done = [call for call in trace()["toolCalls"] if call.get("result") == "success"]
    assert [call["output"] for call in done] == [call["arguments"] for call in done]
    assert len(done) == 3


@pytest.mark.parametrize("adapter", [LangChain, OpenAIAgents, PydanticAI])
def test_an_id_that_another_process_left_open_is_not_confused(adapter, shop, client, trace):
    client.run("ticket-7", user="user:42").check_call("get_order", {"order_id": "B"}, call_id="c1")
    adapter(shop, client).start(LOOK_UP, "Done.")
    assert results(trace) == [("get_order", "pending"), ("get_order", "success")]


def test_a_held_call_resumes_under_a_reused_id(shop, client, decide):
    runtime = LangChain(shop, client)
    runtime.script.ids = repeat("call_0")
    paused = runtime.start(LOOK_UP, refund(250))
    decide()
    assert (runtime.resume(paused, "Done."), shop.refunds) == ("Done.", [250])
