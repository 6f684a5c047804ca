"""Each runtime tells the gateway what both sides said, so that a tool can ask for a yes."""

import pytest
from pydantic_ai.messages import (
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from esclusa import Denied
from esclusa.adapters.history import recorded_in
from tests.integrations.runtimes import (
    ADAPTERS,
    QUESTION,
    LangChain,
    OpenAIAgents,
    Plain,
    PydanticAI,
)
from tests.integrations.shop import LOOK_UP, Call, refund

CANCEL = Call("cancel_order", {"order_id": "A-1"})
OFFER = "I can cancel order A-1. Shall I?"


@pytest.fixture
def key(api):
    return api.with_key("agent", tenantId=api.tenant, agent="careful").key


@pytest.fixture
def cancelled(shop):
    orders = []

    def cancel_order(order_id: str) -> str:
        """Cancels an order."""
        orders.append(order_id)
        return "Cancelled."

    shop.tools.append(cancel_order)
    return orders


@pytest.fixture
def said(trace):
    return lambda: [f"{role}: {text}" for role, text in recorded_in(trace())]


@pytest.mark.parametrize("elsewhere", [False, True], ids=["one process", "two processes"])
@pytest.mark.parametrize("kind", [Plain, *ADAPTERS])
def test_a_call_is_held_until_the_user_says_yes(kind, elsewhere, shop, cancelled, client, said):
    runtime = kind(shop, client)
    runtime.start(["Cancelling it.", CANCEL], OFFER)
    assert "needs the user" in runtime.script.heard[-1]
    runtime.reply("Is that free?", CANCEL, OFFER)
    assert cancelled == []

    if elsewhere:
        runtime.agent = runtime.build()
    runtime.reply("Yes, please.", ["One moment.", CANCEL], "Done.")
    assert cancelled == ["A-1"]
    assert said() == [
        f"user: {QUESTION}",
        "assistant: Cancelling it.",
        f"assistant: {OFFER}",
        "user: Is that free?",
        f"assistant: {OFFER}",
        "user: Yes, please.",
        "assistant: One moment.",
        "assistant: Done.",
    ]


@pytest.mark.parametrize("kind", [Plain, *ADAPTERS])
def test_a_resume_repeats_no_message(kind, shop, client, decide, said):
    runtime = kind(shop, client)
    paused = runtime.start(LOOK_UP, ["Refunding.", refund(250)])
    decide()
    runtime.resume(paused, "Done.")
    assert said() == [f"user: {QUESTION}", "assistant: Refunding.", "assistant: Done."]


def go_on(runtime, *history):
    """Starts a turn on a history that the application keeps, and that ends with the user."""
    runtime.who = {"run_id": "ticket-7", "user": "user:42"}
    messages = [{"role": role, "content": text} for role, text in history]
    if isinstance(runtime, OpenAIAgents):
        return runtime._go(messages, context=runtime.who)
    if isinstance(runtime, LangChain):
        runtime.saver.delete_thread("ticket-7")
        return runtime._go({"messages": messages}, runtime._thread)
    messages = [
        ModelRequest([UserPromptPart(text)]) if role == "user" else ModelResponse([TextPart(text)])
        for role, text in history
    ]
    return runtime._go(message_history=messages, conversation_id="ticket-7")


@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_yes_may_answer_a_message_from_before_the_run(kind, shop, cancelled, client, said):
    runtime = kind(shop, client)
    runtime.script.turns = [CANCEL, "Done."]
    go_on(runtime, ("user", QUESTION), ("assistant", OFFER), ("user", "Yes."))
    assert cancelled == ["A-1"]
    assert said() == [f"assistant: {OFFER}", "user: Yes.", "assistant: Done."]


@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_yes_to_the_applications_own_question_confirms_nothing(kind, shop, cancelled, client):
    runtime = kind(shop, client)
    runtime.start(OFFER)
    runtime.script.turns = [CANCEL, "Done."]
    go_on(runtime, ("assistant", OFFER), ("assistant", "Are you still there?"), ("user", "Yes."))
    assert cancelled == []


@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_turn_that_is_tried_again_repeats_no_message(kind, shop, client, said):
    runtime = kind(shop, client)
    runtime.start(OFFER)
    history = [("assistant", OFFER), ("user", "My key is ghp_" + "a1B2c3" * 6 + ", yes.")]
    runtime.script.turns = ["Use VOUCHER5.", "Done."]
    with pytest.raises(Denied):
        go_on(runtime, *history)
    go_on(runtime, *history, ("user", "Hello?"))
    assert [line[:12] for line in said()[1:]] == [
        "assistant: I",
        "user: My key",
        "user: Hello?",
        "assistant: D",
    ]


def test_what_a_tool_adds_to_a_request_is_not_the_users(shop, client, said):
    runtime = PydanticAI(shop, client)
    runtime.script.turns, runtime.who = ["Done."], {"user": "user:42"}
    history = [
        ModelResponse([ToolCallPart(*LOOK_UP, tool_call_id="c")]),
        ModelRequest([ToolReturnPart("get_order", "Found.", "c"), UserPromptPart("Yes.")]),
    ]
    runtime._go(message_history=history, conversation_id="ticket-7")
    assert said() == ["assistant: Done."]


def test_a_reply_too_large_to_record_still_ends_the_yes(client):
    run = client.run(user="user:42")
    run.assistant_said(OFFER)
    run.user_said("Yes.")
    run.user_said("No, wait. " * 500_000)
    with pytest.raises(Denied, match="no clear yes"):
        run.check_call(*CANCEL)
