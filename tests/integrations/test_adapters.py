"""What the adapters add to the client, alike in all of them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from esclusa import ApprovalPending, AsyncEsclusa, EsclusaError
from tests.integrations.runtimes import ADAPTERS, LangChain
from tests.integrations.shop import LOOK_UP, Call, refund
from tests.support.processes import eventually

each_adapter = pytest.mark.parametrize("adapter", ADAPTERS)


@each_adapter
def test_an_escalated_answer_is_withheld(adapter, shop, client):
    runtime = adapter(shop, client)
    with pytest.raises(ApprovalPending):
        runtime.start("We promise a new one.")
    assert "new one" not in runtime.history()


def test_an_escalated_answer_can_wait_for_its_approval(shop, client, api, decide):
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(LangChain(shop, client, answer_wait=30).start, "We promise.")
        eventually(lambda: api.items("/approvals", status="pending"))
        decide()
    assert answer.result() == "We promise."


def test_an_answer_is_judged_with_its_citations(shop, client):
    runtime = LangChain(shop, client, cite=lambda text: [{"source": text}])
    assert runtime.start(LOOK_UP, "tool:c1") == "tool:c1"
    with pytest.raises(EsclusaError) as raised:
        runtime.start("tool:c9")
    assert raised.value.check.has("citation_not_in_context")


def test_a_listed_error_counts_as_no_effect(shop, client, trace):
    shop.faults.append(ConnectionRefusedError())
    with pytest.raises(ConnectionRefusedError):
        LangChain(shop, client, no_effect=(ConnectionRefusedError,)).start(LOOK_UP, refund(80))
    assert trace()["toolCalls"][1]["result"] == "failed"


@each_adapter
@pytest.mark.parametrize("arguments", [{"order_id": "A-1", "amount": "80"}, {"amount": 80}])
def test_bad_arguments_go_back_to_the_model_uncoerced(adapter, shop, client, arguments):
    adapter(shop, client).start(LOOK_UP, Call("issue_refund", arguments), refund(70), "Done.")
    assert shop.refunds == [70]


@each_adapter
def test_a_result_that_was_not_delivered_goes_with_the_next_step(
    adapter, shop, client, trace, monkeypatch
):
    send, outage = httpx2.Client.send, []

    def flaky(self, request, **more):
        if outage:
            raise outage.pop()
        return send(self, request, **more)

    monkeypatch.setattr(httpx2.Client, "send", flaky)
    monkeypatch.setattr("esclusa.wire._FIRST_PAUSE", 0)
    shop.after_refund = lambda: outage.extend([httpx2.ConnectError("Down.")] * 4)
    adapter(shop, client).start(LOOK_UP, refund(80), "Done.")
    assert trace()["toolCalls"][1]["result"] == "success"


def test_an_invocation_without_a_run_id_does_nothing(shop, client):
    with pytest.raises(EsclusaError, match="Name a run_id"):
        LangChain(shop, client).start(LOOK_UP, run_id="")
    assert shop.lookups == []


def test_an_async_client_and_a_misspelt_option_are_refused(shop, client):
    with pytest.raises(TypeError, match="Give an Esclusa"):
        LangChain(shop, AsyncEsclusa(key="unused"))
    with pytest.raises(TypeError, match="no option idempotency_key"):
        LangChain(shop, client, idempotency_key={})


@pytest.mark.parametrize(
    ("extra", "package"),
    [
        ("a2a", "a2a"),
        ("langchain", "langchain"),
        ("openai-agents", "agents"),
        ("pydantic-ai", "pydantic_ai"),
    ],
)
def test_a_missing_extra_is_named(extra, package):
    module = f"esclusa.{extra.replace('-', '_')}"
    probe = f"import sys; sys.modules['{package}'] = None; import {module}"
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in done.stderr


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_the_prompt_of_an_agent_run_by_a_tool_is_not_the_users(adapter, shop, client, trace):
    shop.after_refund = lambda: adapter(shop, client).start("Hello.", run_id="inner")
    adapter(shop, client).start(LOOK_UP, refund(80), "Done.")
    assert [step["userMessages"] for step in trace("inner")["steps"]] == [[], []]
