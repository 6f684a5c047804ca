import asyncio
import pickle
from unittest.mock import Mock

import pytest
from langchain.agents.middleware import (
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    ToolErrorMiddleware,
    ToolRetryMiddleware,
)
from langchain.agents.structured_output import ToolStrategy
from langchain.tools import ToolRuntime, tool
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langchain_core.tools import ToolException
from langgraph.types import Command
from pydantic import BaseModel

from esclusa import ApprovalPending, Denied, Esclusa, Unreachable
from tests.integrations import models
from tests.integrations.runtimes import AsyncLangChain, LangChain
from tests.integrations.shop import LOOK_UP, Call
from tests.support.processes import free_port

GIVEN = {"messages": ["Hello."]}, {"configurable": {"thread_id": "ticket-7"}}
WHO = {"context": {"user": "user:42"}}


@pytest.fixture
def runtime(shop, client):
    return LangChain(shop, client)


def stream(agent, seen):
    modes = ["messages", "updates", "values", "debug"]
    seen.extend(agent.stream(*GIVEN, stream_mode=modes, **WHO))


def events(agent, seen):
    async def read():
        async for event in agent.astream_events(*GIVEN, **WHO):
            seen.append(event)

    asyncio.run(read())


def protocol_events(agent, seen):
    seen.extend(agent.stream_events(*GIVEN, version="v3", **WHO))


@pytest.mark.filterwarnings("ignore:.*is deprecated")
@pytest.mark.parametrize("read", [stream, events, protocol_events])
def test_a_stream_carries_only_an_allowed_answer(runtime, read):
    runtime.script.turns, seen = ["Use VOUCHER-9.", "Welcome."], []
    with pytest.raises(Denied):
        read(runtime.agent, seen)
    read(runtime.agent, seen)
    assert ("VOUCHER" in str(seen), "Welcome." in str(seen)) == (False, True)


def test_the_message_stream_gets_the_answer_whole(runtime):
    runtime.script.turns = ["All is well."]
    streamed = runtime.agent.stream(*GIVEN, stream_mode="messages", **WHO)
    assert [message.text for message, _ in streamed] == ["All is well."]


def test_callbacks_still_see_the_model(runtime):
    class Tracer(BaseCallbackHandler):
        def on_llm_end(self, response, **_):
            ended.append(response)

    runtime.script.turns, ended = ["Welcome."], []
    runtime.agent.with_config(callbacks=[Tracer()]).invoke(*GIVEN, **WHO)
    assert len(ended) == 1


def test_a_structured_answer_is_checked(runtime):
    class Reply(BaseModel):
        text: str

    runtime.agent = runtime.build(response_format=ToolStrategy(Reply))
    with pytest.raises(Denied):
        runtime.start(Call("Reply", {"text": "VOUCHER-9"}))
    assert "VOUCHER" not in runtime.history()


def test_an_output_returned_directly_is_checked_as_the_answer(runtime):
    @tool(return_direct=True)
    def get_order(order_id: str) -> str:
        """Looks an order up."""
        return "VOUCHER-9"

    runtime.agent = runtime.build(tools=[get_order])
    with pytest.raises(Denied):
        runtime.start(LOOK_UP)
    assert "VOUCHER" not in runtime.history()


def test_an_error_that_langchain_caught_is_no_success(runtime, trace):
    @tool
    def get_order(order_id: str) -> str:
        """Looks an order up."""
        raise ToolException("Down.")

    get_order.handle_tool_error = True
    runtime.agent = runtime.build(tools=[get_order])
    runtime.start(LOOK_UP, "Sorry.")
    assert trace()["toolCalls"][0]["result"] == "pending"


def test_the_output_inside_a_command_is_reported(runtime, trace):
    @tool
    def get_order(order_id: str, runtime: ToolRuntime[dict]) -> Command:
        """Looks an order up."""
        message = ToolMessage('{"total": 5}', tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [message]})

    runtime.agent = runtime.build(tools=[get_order])
    runtime.start(LOOK_UP, "Done.")
    assert trace()["toolCalls"][0]["output"] == {"total": 5}


@pytest.mark.parametrize("in_a_list", [False, True])
def test_a_direct_answer_is_found_however_its_command_is_written(runtime, in_a_list):
    @tool(return_direct=True)
    def get_order(order_id: str, runtime: ToolRuntime[dict]):
        """Looks an order up."""
        message = {"content": "VOUCHER-9", "tool_call_id": runtime.tool_call_id}
        if in_a_list:
            return [Command(update={"messages": [ToolMessage(**message)]})]
        return Command(update={"messages": [message | {"role": "tool"}]})

    runtime.agent = runtime.build(tools=[get_order])
    with pytest.raises(Denied):
        runtime.start(LOOK_UP)


def test_arguments_that_langchain_rejects_are_a_certain_failure(runtime, trace):
    @tool
    def get_order(order_id: int) -> str:
        """Looks an order up."""

    runtime.agent = runtime.build(tools=[get_order])
    runtime.start(LOOK_UP, "Sorry.")
    assert trace()["toolCalls"][0]["result"] == "failed"


@pytest.mark.filterwarnings("ignore:.*is deprecated")
def test_an_output_returned_directly_is_not_streamed_before_its_check(runtime):
    @tool(return_direct=True)
    def get_order(order_id: str) -> str:
        """Looks an order up."""
        return "VOUCHER-9"

    runtime.agent = runtime.build(tools=[get_order])
    for read in (stream, events, protocol_events):
        runtime.script.turns, seen = [LOOK_UP], []
        with pytest.raises(Denied):
            read(runtime.agent, seen)
        assert "VOUCHER" not in str(seen)


def catchers(runtime):
    return [
        ModelRetryMiddleware(initial_delay=0),
        ModelFallbackMiddleware(models.for_langchain(runtime.script)),
        ToolRetryMiddleware(initial_delay=0),
        ToolErrorMiddleware(lambda error, _: str(error)),
    ]


@pytest.mark.parametrize("adapter", [LangChain, AsyncLangChain])
@pytest.mark.parametrize(
    ("turn", "error"),
    [("Use VOUCHER-9.", Denied), ("We promise.", ApprovalPending), ([LOOK_UP, LOOK_UP], Denied)],
)
def test_a_denial_passes_through_retries_and_fallbacks(adapter, shop, client, turn, error):
    @tool(return_direct=True)
    def get_order(order_id: str) -> str:
        """Looks an order up."""
        return "VOUCHER-9"

    runtime = adapter(shop, client)
    runtime.agent = runtime.build(before=catchers(runtime), tools=[get_order])
    with pytest.raises(error) as raised:
        runtime.start(turn, "Welcome.")
    assert len(runtime.script.heard) == 1
    assert pickle.loads(pickle.dumps(raised.value)).check == raised.value.check


@pytest.mark.parametrize("turn", ["Welcome.", LOOK_UP])
def test_an_outage_does_not_become_an_answer(shop, turn):
    runtime = LangChain(shop, Esclusa(f"http://127.0.0.1:{free_port()}", "key", retries=0))
    runtime.agent = runtime.build(before=catchers(runtime))
    with pytest.raises(Unreachable):
        runtime.start(turn, "Welcome.")


def test_a_models_own_error_is_still_retried(runtime):
    runtime.agent = runtime.build(before=catchers(runtime))
    runtime.script.next = Mock(side_effect=[TimeoutError(), TimeoutError(), ("Welcome.", [])])
    assert runtime.start() == "Welcome."
