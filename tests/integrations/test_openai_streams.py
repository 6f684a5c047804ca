import asyncio

import agents
import pytest

from esclusa import ApprovalPending, Denied
from tests.integrations import models
from tests.integrations.runtimes import Memory, OpenAIAgents
from tests.integrations.shop import LOOK_UP, Call, refund

WHO = {"run_id": "ticket-7", "user": "user:42"}


@pytest.fixture
def runtime(shop, client):
    return OpenAIAgents(shop, client)


class Stream:
    def __init__(self, runtime, *turns):
        runtime.script.turns = list(turns)
        self.agent, self.seen, self.session = runtime.agent, [], Memory()

    def read(self, **more):
        async def read():
            self.result = agents.Runner.run_streamed(
                self.agent, "Hello.", context=WHO, session=self.session, **more
            )
            async for event in self.result.stream_events():
                self.seen.append(event)

        asyncio.run(read())
        return self

    def everything(self):
        result = self.result
        return str([self.seen, self.session.items, result.new_items, result.final_output])

    def kinds(self):
        return [getattr(getattr(event, "data", event), "type", None) for event in self.seen]


@pytest.mark.parametrize(
    ("turns", "error"),
    [
        (["Use VOUCHER-9."], Denied),
        ([LOOK_UP, "Use VOUCHER-9."], Denied),
        ([Call("transfer_to_billing", {}), "Use VOUCHER-9."], Denied),
        (["We promise-9."], ApprovalPending),
    ],
)
def test_no_part_of_a_withheld_answer_is_streamed(runtime, turns, error):
    runtime.agent = runtime.build(handoffs=[runtime.agent.clone(name="billing")])
    stream = Stream(runtime, *turns)
    with pytest.raises(error):
        stream.read()
    assert turns[-1] not in stream.everything()


def test_a_model_that_comes_with_the_run_is_held_back_too(runtime):
    stream = Stream(runtime, "Use VOUCHER-9.")
    with pytest.raises(Denied):
        stream.read(run_config=agents.RunConfig(model=models.for_openai_agents(runtime.script)))
    assert "VOUCHER" not in stream.everything()


def test_a_tools_output_that_is_the_answer_is_held_back(runtime):
    @agents.function_tool
    def get_order(order_id: str) -> str:
        return "VOUCHER-9"

    runtime.agent = runtime.build(tools=[get_order], tool_use_behavior="stop_on_first_tool")
    stream = Stream(runtime, LOOK_UP)
    with pytest.raises(Denied):
        stream.read()
    assert "VOUCHER" not in str(stream.seen)


def test_an_allowed_run_streams_the_events_of_an_ungoverned_one(runtime, shop):
    governed = Stream(runtime, LOOK_UP, "All is well.").read()
    runtime.agent = runtime.agent.clone(hooks=None, tools=[agents.function_tool(shop.tools[0])])
    assert governed.kinds() == Stream(runtime, LOOK_UP, "All is well.").read().kinds()
    assert "response.output_text.delta" in governed.kinds()


def test_a_tool_call_is_streamed_without_waiting_for_the_answer(runtime):
    stream = Stream(runtime, LOOK_UP, "Use VOUCHER-9.")
    with pytest.raises(Denied):
        stream.read()
    assert [e.name for e in stream.seen if hasattr(e, "name")] == ["tool_called", "tool_output"]


def test_a_streamed_run_pauses(runtime):
    stream = Stream(runtime, LOOK_UP, refund(250)).read()
    assert (len(stream.result.interruptions), "issue_refund" in str(stream.seen[1:])) == (1, True)


def test_a_run_that_is_cancelled_before_the_check_releases_nothing(runtime):
    class Cancel(agents.RunHooks):
        async def on_llm_end(self, *_):
            await asyncio.sleep(0)
            stream.result.cancel()

    stream = Stream(runtime, "Use VOUCHER-9.")
    assert "VOUCHER" not in str(stream.read(hooks=Cancel()).seen)
