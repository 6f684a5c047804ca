"""A tool that delegates, in each framework's own way of running one agent from another."""

import asyncio

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent
from pydantic import BaseModel

from esclusa import Esclusa
from esclusa.langchain import EsclusaMiddleware
from esclusa.openai_agents import govern
from esclusa.pydantic_ai import EsclusaCapability
from tests.integrations import models
from tests.integrations.runtimes import (
    QUESTION,
    AsyncLangChain,
    LangChain,
    OpenAIAgents,
    Paused,
    PydanticAI,
)
from tests.integrations.shop import LOOK_UP, Call, refund
from tests.support.api import Api

TASK = {"task": "See to A-1."}
RESEARCH, PAY = Call("ask_researcher", TASK), Call("ask_cashier", TASK)
MEMBERS = ("researcher", "cashier")


@pytest.fixture
def api(team):
    return Api(team.http)


@pytest.fixture(params=["a key each", "one key"])
def clients(request, team, api):
    def connect(agent):
        pins = {"tenantId": api.tenant, "agent": agent} if request.param == "a key each" else {}
        return Esclusa(team.url, api.with_key("agent", **pins).key)

    connected = {agent: connect(agent) for agent in ("lead", *MEMBERS)}
    yield connected
    for client in connected.values():
        client.close()


class Team:
    """Every agent is given the lead's identity, as the frameworks pass a context on."""

    def __init__(self, shop, clients, tenant):
        self.clients = clients
        self.identity = {"run_id": "ticket-7", "user": "user:42", "agent": "lead", "tenant": tenant}
        super().__init__(shop, clients["lead"])

    def identify(self, _):
        return self.identity


class Subagents(Team):
    def build(self):
        def make(name, tools, **more):
            gate = EsclusaMiddleware(self.identify, client=self.clients[name])
            return create_agent(models.for_langchain(self.script), tools, middleware=[gate], **more)

        tools = [self.tool(make(name, self.shop.tools)) for name in MEMBERS]
        for name, tool in zip(MEMBERS, tools, strict=True):
            tool.__name__, tool.__doc__ = f"ask_{name}", "Delegates."
        self.saver = super().build().checkpointer
        return make("lead", [*tools, self.shop.tools[0]], checkpointer=self.saver)


class BlockingSubagents(Subagents, LangChain):
    def tool(self, agent):
        def ask(task: str):
            return agent.invoke({"messages": [task]})["messages"][-1].text

        return ask


class AsyncSubagents(Subagents, AsyncLangChain):
    def tool(self, agent):
        async def ask(task: str):
            return (await agent.ainvoke({"messages": [task]}))["messages"][-1].text

        return ask


class Delegates(Team, PydanticAI):
    held = None

    def build(self):
        def make(name, tools):
            return pydantic_ai.Agent(
                models.for_pydantic_ai(self.script),
                tools=tools,
                output_type=[str, pydantic_ai.DeferredToolRequests],
                capabilities=[EsclusaCapability(self.identify, client=self.clients[name])],
            )

        def tool(name):
            async def ask(task: str):
                result = await make(name, self.shop.tools).run(**self.held or {"user_prompt": task})
                if isinstance(result.output, str):
                    return result.output
                approvals = {call.tool_call_id: True for call in result.output.approvals}
                self.held = {
                    "message_history": result.all_messages(),
                    "deferred_tool_results": pydantic_ai.DeferredToolResults(approvals=approvals),
                }
                raise pydantic_ai.ApprovalRequired

            return pydantic_ai.Tool(ask, name=f"ask_{name}")

        return make("lead", [*map(tool, MEMBERS), self.shop.tools[0]])


class Task(BaseModel):
    task: str


class OpenAITeam(Team, OpenAIAgents):
    def make(self, name, *more_tools, **more):
        tools = [*map(agents.function_tool, self.shop.tools), *more_tools]
        agent = agents.Agent(name, model=models.for_openai_agents(self.script), tools=tools, **more)
        return govern(agent, self.identify, client=self.clients.get(name, self.clients["cashier"]))


class AgentsAsTools(OpenAITeam):
    def build(self):
        tools = (self.make(name).as_tool(f"ask_{name}", "", parameters=Task) for name in MEMBERS)
        return self.make("lead", *tools)


class Handoffs(OpenAITeam):
    """The cashier can pass the work to a clerk, or back. The manifest knows of neither handoff."""

    def build(self):
        self.cashier = self.make("cashier", handoffs=[self.make("clerk")])
        ways = [
            agents.handoff(agent, f"ask_{agent.name}", on_handoff=lambda _, __: 0, input_type=Task)
            for agent in (self.make("researcher"), self.cashier)
        ]
        lead = self.make("lead", handoffs=ways)
        self.cashier.handoffs.append(lead)
        return lead


TOOLS = [BlockingSubagents, AsyncSubagents, Delegates, AgentsAsTools]


def calls(trace):
    return [(call["name"], call["decision"]) for call in trace["toolCalls"]]


@pytest.fixture
def only_child(trace):
    def only_child():
        [child] = trace()["children"]
        return trace(child["runId"])

    return only_child


@pytest.mark.parametrize("kind", TOOLS)
def test_the_agent_in_a_delegating_tool_is_a_child(kind, shop, clients, api, trace, only_child):
    runtime = kind(shop, clients, api.tenant)
    assert runtime.start(RESEARCH, LOOK_UP, refund(80), "Found.", LOOK_UP, "Done.") == "Done."
    assert (shop.refunds, only_child()["agent"]) == ([], "researcher")
    assert calls(only_child()) == [("get_order", "allow"), ("issue_refund", "deny")]
    assert calls(trace()) == [("ask_researcher", "allow"), ("get_order", "allow")]
    assert trace()["toolCalls"][0]["output"] == "Found."


@pytest.mark.parametrize("kind", [*TOOLS, Handoffs])
@pytest.mark.parametrize("clients", ["a key each"], indirect=True)
def test_a_paused_child_is_resumed_as_itself(kind, shop, clients, api, decide, trace, only_child):
    runtime = kind(shop, clients, api.tenant)
    paused = runtime.start(PAY, refund(250))
    assert isinstance(paused, Paused)
    decide()
    runtime.resume(paused, "Paid.", "Done.")
    assert (shop.refunds, only_child()["finalStatus"]) == ([250], "completed")
    assert trace()["toolCalls"][0]["output"] == "Paid."


@pytest.fixture
def handoffs(shop, clients, api):
    return Handoffs(shop, clients, api.tenant)


def test_a_handoff_that_delegates_starts_a_child(handoffs, shop, trace, only_child):
    assert handoffs.start(RESEARCH, LOOK_UP, refund(80), "Found.") == "Found."
    assert calls(only_child()) == [("get_order", "allow"), ("issue_refund", "deny")]
    assert (shop.refunds, trace()["toolCalls"][0]["output"]) == ([], "Found.")


def test_a_denied_handoff_is_told_to_the_model_which_keeps_the_work(handoffs, api, trace):
    api.switch("tool", "ask_cashier")
    assert handoffs.start(PAY, LOOK_UP, "Later.") == "Later."
    assert "switched off" in handoffs.script.heard[1]
    assert calls(trace()) == [("ask_cashier", "deny"), ("get_order", "allow")]


def test_a_hand_back_ends_the_childs_work(handoffs, trace, only_child):
    handoffs.start(PAY, refund(80), Call("transfer_to_lead", {}), LOOK_UP, "Done.")
    assert calls(only_child()) == [("issue_refund", "allow")]
    assert calls(trace()) == [("ask_cashier", "allow"), ("get_order", "allow")]
    assert trace()["toolCalls"][0]["output"] == {"handedBackTo": "lead"}


def test_another_handoff_stays_in_the_child_even_after_a_resume(handoffs, shop, decide, only_child):
    paused = handoffs.start(PAY, Call("transfer_to_clerk", {}), refund(250))
    decide()
    assert (handoffs.resume(paused, "Paid."), shop.refunds) == ("Paid.", [250])
    assert only_child()["finalStatus"] == "completed"


def test_a_turn_that_starts_at_the_last_agent_goes_on_in_its_child(handoffs, trace, only_child):
    handoffs.start(PAY, "How much?")
    handoffs.build()  # as another process would
    handoffs.agent = handoffs.cashier
    assert handoffs.reply("Eighty.", refund(80), "Paid.") == "Paid."
    assert calls(only_child()) == [("issue_refund", "allow")]
    heard = [said for step in trace()["steps"] for said in step["userMessages"]]
    assert heard == [QUESTION, "Eighty."]


def test_a_streamed_handoff_starts_a_child_too(handoffs, only_child):
    async def stream():
        result = agents.Runner.run_streamed(handoffs.agent, QUESTION)
        return [event async for event in result.stream_events()] and result.final_output

    handoffs.script.turns = [RESEARCH, refund(80), "Sorry."]
    assert asyncio.run(stream()) == "Sorry."
    assert calls(only_child()) == [("issue_refund", "deny")]


def test_a_delegating_handoff_that_govern_never_saw_is_refused(handoffs, shop):
    handoffs.agent = handoffs.make("lead")
    handoffs.agent.handoffs.append(agents.handoff(handoffs.cashier, "ask_cashier"))
    with pytest.raises(agents.UserError, match="cannot follow delegated work from lead"):
        handoffs.start(PAY, refund(80), "Paid.")
    assert shop.refunds == []
