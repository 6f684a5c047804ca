"""One support agent in each runtime, behind one interface.

`start` and `resume` return the answer, or `Paused` with all that the framework saves. `resume`
builds the agent anew, as another process would, and gives the framework's own approval.
`reply` starts the next turn, with the history that the framework keeps. `history` is all
that the caller can read of the conversation afterwards.
"""

import asyncio
from dataclasses import dataclass
from typing import Any

import agents
import pydantic_ai
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai.messages import ModelMessagesTypeAdapter

from esclusa import ApprovalPending, Denied
from esclusa.guard import outcome_of
from esclusa.langchain import EsclusaMiddleware
from esclusa.openai_agents import govern
from esclusa.pydantic_ai import EsclusaCapability
from tests.integrations import models
from tests.integrations.shop import TOKENS_A_TURN, Script

QUESTION = "Order A-1 arrived broken."
KEYS = {"issue_refund": "refund:{order_id}"}


@dataclass
class Paused:
    saved: Any


class Runtime:
    def __init__(self, shop, client, **options):
        self.shop, self.script = shop, Script()
        self.options = {"client": client, "idempotency_keys": KEYS, **options}
        self.agent = self.build()

    def start(self, *turns, run_id="ticket-7", user="user:42"):
        self.script.turns, self.who = list(turns), {"run_id": run_id, "user": user}
        return self._start()

    def resume(self, paused, *turns):
        self.script.turns, self.agent = list(turns), self.build()
        return self._resume(paused.saved)

    def reply(self, text, *turns):
        self.script.turns = list(turns)
        return self._reply(text)


class Plain(Runtime):
    def build(self):
        return {tool.__name__: tool for tool in self.shop.tools}

    def history(self):
        return ""

    def _start(self):
        return self._reply(QUESTION)

    def _reply(self, text):
        run = self.options["client"].run(**self.who)
        run.user_said(text)
        return self._loop(run, [])

    def _resume(self, calls):
        return self._loop(self.options["client"].run(**self.who), calls)

    def _loop(self, run, calls):
        while True:
            heard, held = [], []
            for call_id, call in calls:
                try:
                    heard.append(self._call(run, call_id, *call))
                except Denied as denial:
                    heard.append(str(denial))
                except ApprovalPending:
                    held.append((call_id, call))
            if held:
                return Paused(held)
            text, calls = self.script.next(heard)
            run.report_usage(TOKENS_A_TURN)
            if not calls:
                run.check_answer(text)
                return text
            if text:
                run.assistant_said(text)

    def _call(self, run, call_id, name, arguments):
        key = KEYS[name].format(**arguments) if name in KEYS else None
        run.check_call(name, arguments, call_id=call_id, idempotency_key=key)
        try:
            output = self.agent[name](**arguments)
        except Exception as error:
            run.report(call_id, *outcome_of(error))
            raise
        run.report(call_id, "success", output)
        return output


class LangChain(Runtime):
    saver = None

    def build(self, before=(), **more):
        def identify(runtime):
            return {"run_id": runtime.execution_info.thread_id, "user": runtime.context["user"]}

        self.saver = self.saver or InMemorySaver()
        return create_agent(
            models.for_langchain(self.script),
            middleware=[*before, EsclusaMiddleware(identify, **self.options)],
            checkpointer=self.saver,
            **{"tools": self.shop.tools} | more,
        )

    def history(self):
        return str(list(self.saver.list(None)))

    def invoke(self, *given, **more):
        return self.agent.invoke(*given, **more)

    def _start(self):
        return self._reply(QUESTION)

    def _reply(self, text):
        return self._go({"messages": [text]}, self._thread)

    def _resume(self, checkpoint):
        return self._go(Command(resume="approve"), checkpoint)

    def _go(self, given, config):
        state = self.invoke(given, config, context={"user": self.who["user"]})
        if "__interrupt__" in state:
            return Paused(self.agent.get_state(self._thread).config)
        return state["messages"][-1].text

    @property
    def _thread(self):
        return {"configurable": {"thread_id": self.who["run_id"]}}


class AsyncLangChain(LangChain):
    def invoke(self, *given, **more):
        return asyncio.run(self.agent.ainvoke(*given, **more))


class Memory(agents.SessionABC):
    session_id = "memory"

    def __init__(self):
        self.items = []

    async def get_items(self, limit=None):
        return list(self.items)

    async def add_items(self, items):
        self.items += items

    async def pop_item(self):
        return self.items.pop() if self.items else None

    async def clear_session(self):
        self.items = []


class OpenAIAgents(Runtime):
    def build(self, **more):
        tools = [agents.function_tool(tool) for tool in self.shop.tools]
        model = models.for_openai_agents(self.script)
        agent = agents.Agent("support", model=model, **{"tools": tools} | more)
        return govern(agent, lambda wrapper: wrapper.context, **self.options)

    def history(self):
        return str(self.session.items)

    def _start(self):
        self.session = Memory()
        return self._reply(QUESTION)

    def _reply(self, text):
        return self._go(text, context=self.who, session=self.session)

    def _resume(self, saved):
        state = asyncio.run(agents.RunState.from_string(self.agent, saved))
        for interruption in state.get_interruptions():
            state.approve(interruption)
        return self._go(state)

    def _go(self, given, **more):
        result = asyncio.run(agents.Runner.run(self.agent, given, **more))
        if result.interruptions:
            return Paused(result.to_state().to_string())
        return result.final_output


class PydanticAI(Runtime):
    approval = True

    def build(self, output_type=str, capabilities=()):
        def identify(ctx):
            return {"run_id": ctx.conversation_id, "user": ctx.deps}

        return pydantic_ai.Agent(
            models.for_pydantic_ai(self.script),
            tools=self.shop.tools,
            output_type=[output_type, pydantic_ai.DeferredToolRequests],
            capabilities=[EsclusaCapability(identify, **self.options), *capabilities],
        )

    def history(self):
        return str(self.messages)

    def _start(self):
        return self._go(QUESTION, conversation_id=self.who["run_id"])

    def _reply(self, text):
        return self._go(text, message_history=self.messages)

    def _resume(self, saved):
        history, call_ids = saved
        results = pydantic_ai.DeferredToolResults(approvals=dict.fromkeys(call_ids, self.approval))
        messages = ModelMessagesTypeAdapter.validate_json(history)
        return self._go(message_history=messages, deferred_tool_results=results)

    def _go(self, *prompt, **more):
        with pydantic_ai.capture_run_messages() as self.messages:
            result = asyncio.run(self.agent.run(*prompt, deps=self.who["user"], **more))
        if isinstance(result.output, pydantic_ai.DeferredToolRequests):
            held = [call.tool_call_id for call in result.output.approvals]
            return Paused((result.all_messages_json(), held))
        return result.output


ADAPTERS = [LangChain, AsyncLangChain, OpenAIAgents, PydanticAI]
