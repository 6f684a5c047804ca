import agents
import pytest
from agents.realtime import RealtimeAgent
from agents.sandbox import SandboxAgent
from agents.sandbox.capabilities import Compaction, Filesystem, Shell
from pydantic import BaseModel

from esclusa.openai_agents import govern
from tests.integrations.runtimes import QUESTION, OpenAIAgents, Paused
from tests.integrations.shop import LOOK_UP, Call, refund


@pytest.fixture
def runtime(shop, client):
    return OpenAIAgents(shop, client)


def with_refund_tool(runtime, **settings):
    get_order, issue_refund = runtime.shop.tools
    tools = [agents.function_tool(get_order), agents.function_tool(issue_refund, **settings)]
    runtime.agent = runtime.build(tools=tools)


def test_what_cannot_be_gated_is_refused(runtime):
    with pytest.raises(agents.UserError, match="cannot gate web_search, billing"):
        runtime.build(tools=[agents.WebSearchTool()], handoffs=[agents.Agent("billing")])


def test_a_handoff_stays_in_the_run(runtime, shop, trace):
    runtime.agent = runtime.build(handoffs=[runtime.agent.clone(name="billing")])
    runtime.start(LOOK_UP, Call("transfer_to_billing", {}), refund(80), "Done.")
    assert (shop.refunds, trace()["finalStatus"]) == ([80], "completed")


def test_a_tools_own_approval_comes_first_and_spends_nothing(runtime, shop, trace):
    with_refund_tool(runtime, needs_approval=True)
    paused = runtime.start(LOOK_UP, refund(80))
    assert (type(paused), len(trace()["toolCalls"])) == (Paused, 1)
    assert (runtime.resume(paused, "Done."), shop.refunds) == ("Done.", [80])


def test_a_grant_is_given_back_if_another_guardrail_stops_the_call(runtime, shop, trace):
    stop = agents.ToolInputGuardrail(
        lambda _: agents.ToolGuardrailFunctionOutput.reject_content("No.")
    )
    with_refund_tool(runtime, tool_input_guardrails=[stop])
    runtime.start(LOOK_UP, refund(80), "Sorry.")
    assert (shop.refunds, trace()["toolCalls"][1]["result"]) == ([], "failed")


def test_a_tools_own_error_message_still_reaches_the_model(runtime, shop):
    with_refund_tool(runtime, failure_error_function=lambda _, error: f"Oh: {error}")
    shop.faults.append(TimeoutError("slow"))
    runtime.start(LOOK_UP, refund(80), "Sorry.")
    assert "Oh: slow" in runtime.script.heard[-1]


def test_the_agents_own_hooks_still_run(runtime):
    class Hooks(agents.AgentHooks):
        async def on_start(self, *_):
            ran.append(True)

        on_llm_end = on_end = on_start

    ran, runtime.agent = [], runtime.build(hooks=Hooks())
    runtime.start("Hello.")
    assert len(ran) == 3


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ({}, "filesystem tools, the sandbox's shell"),
        ({"capabilities": [Shell()]}, "shell"),
        ({"capabilities": [Compaction(), Filesystem()]}, "filesystem"),
    ],
)
def test_a_sandbox_with_tools_is_refused(client, more, named):
    with pytest.raises(agents.UserError, match=f"cannot gate the sandbox's {named}"):
        govern(SandboxAgent("coder", **more), dict, client=client)


def test_a_sandbox_without_tools_of_its_own_is_governed(client):
    governed = govern(SandboxAgent("coder", capabilities=[Compaction()]), dict, client=client)
    assert [guardrail.name for guardrail in governed.input_guardrails] == ["esclusa"]


def test_a_realtime_agent_is_refused(client):
    with pytest.raises(agents.UserError, match="cannot govern a RealtimeAgent"):
        govern(RealtimeAgent("voice"), dict, client=client)


def appended(agent, tool):
    agent.tools.append(tool)
    return agent


def cloned(agent, tool):
    return agent.clone(tools=[tool])


def listed_by_a_subclass(agent, tool):
    class Dynamic(agents.Agent):
        async def get_all_tools(self, context):
            return [tool]

    return Dynamic("support", model=agent.model, hooks=agent.hooks)


@pytest.mark.parametrize("add", [appended, cloned, listed_by_a_subclass])
def test_a_tool_that_govern_did_not_see_never_reaches_the_model(runtime, shop, add):
    runtime.agent = add(runtime.build(tools=[]), agents.function_tool(shop.tools[1]))
    with pytest.raises(agents.UserError, match="cannot gate issue_refund"):
        runtime.start(refund(80), "Done.")
    assert runtime.script.heard == []


def test_a_subclass_may_choose_among_its_governed_tools(runtime, shop):
    class Choosy(agents.Agent):
        async def get_all_tools(self, context):
            return (await super().get_all_tools(context))[:1]

    runtime.agent = Choosy(
        "support", model=runtime.agent.model, tools=runtime.agent.tools, hooks=runtime.agent.hooks
    )
    assert (runtime.start(LOOK_UP, "Done."), shop.lookups) == ("Done.", ["A-1"])


def test_a_handoff_to_an_ungoverned_agent_is_refused_as_it_happens(runtime, shop):
    ungoverned = runtime.agent.clone(name="billing", hooks=None)
    runtime.agent = runtime.build(handoffs=[agents.handoff(ungoverned)])
    with pytest.raises(agents.UserError, match="billing, which is not governed"):
        runtime.start(Call("transfer_to_billing", {}), refund(80), "Done.")
    assert shop.refunds == []


class Delegating(OpenAIAgents):
    """Its only tool, `send_receipt`, is a governed agent with the shop's tools."""

    def build(self):
        inner = super().build().as_tool("send_receipt", "Delegates.", parameters=Receipt)
        return super().build(tools=[inner])


class Receipt(BaseModel):
    refund_id: str


DELEGATE = Call("send_receipt", {"refund_id": "R-1"})


def test_an_agent_used_as_a_tool_pauses_and_ends_under_one_grant(shop, client, decide, trace):
    runtime = Delegating(shop, client)
    paused = runtime.start(DELEGATE, LOOK_UP, refund(250))
    assert trace()["toolCalls"][0]["result"] == "pending"
    decide()
    assert (runtime.resume(paused, "Paid.", "Done."), shop.refunds) == ("Done.", [250])
    assert trace()["toolCalls"][0]["output"] == "Paid."
    assert [said for step in trace()["steps"] for said in step["userMessages"]] == [QUESTION]


def test_a_paused_agent_whose_tool_was_switched_off_does_not_go_on(shop, client, decide, api):
    runtime = Delegating(shop, client)
    paused = runtime.start(DELEGATE, LOOK_UP, refund(250))
    decide()
    api.switch("tool", "send_receipt")
    assert isinstance(runtime.resume(paused, "Paid.", "Done."), Paused)
    assert shop.refunds == []
