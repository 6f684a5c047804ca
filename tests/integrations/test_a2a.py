"""A real A2A client and server, joined in memory. The example joins two over loopback."""

import asyncio
import os
import re
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import httpx
import pytest
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import GetTaskRequest, Role, SendMessageRequest, TaskState
from google.protobuf.json_format import MessageToDict
from starlette.applications import Starlette

from esclusa import ApprovalPending, AsyncEsclusa, Denied, Esclusa
from esclusa.a2a import EsclusaExecutor, EsclusaInterceptor, agent_card, current_run
from tests.integrations.runtimes import AsyncLangChain
from tests.integrations.shop import refund
from tests.support.api import ADMIN_KEY, Api
from tests.support.processes import eventually

EXAMPLE = Path(__file__).parents[2] / "examples/a2a"


@pytest.fixture
def api(team):
    return Api(team.http)


class Cashier(AgentExecutor):
    """Refunds the amount in the message."""

    def __init__(self):
        self.tasks, self.refunds = 0, []

    async def execute(self, context, event_queue):
        self.tasks += 1
        task = context.current_task or new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        await self.pay(int(context.get_user_input()))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.add_artifact([new_text_part("Paid to ")], "reply")
        await updater.add_artifact(
            [new_text_part("B-9."), new_data_part([1])], "reply", append=True
        )
        await updater.complete()

    async def pay(self, amount):
        await current_run().check_call(*refund(amount))
        self.refunds.append(amount)

    async def cancel(self, context, event_queue):
        pass


class Pair:
    """The lead's run, and the cashier's server."""

    def __init__(self, url, api):
        self.url, self.api, self.cashier = url, api, Cashier()
        self.loop, self.stack = asyncio.Runner(), AsyncExitStack()
        self.lead = self.connect("lead").run("ticket-7", user="user:42")

    def key(self, agent):
        return self.api.with_key("agent", tenantId=self.api.tenant, agent=agent).key

    def connect(self, agent, key=None):
        client = AsyncEsclusa(self.url, key or self.key(agent))
        self.stack.push_async_exit(client)
        return client

    def start(self, tool="ask_cashier", key=None, identify=None, executor=None, **config):
        self.card = self.loop.run(
            agent_card(self.connect("cashier"), "cashier", "http://127.0.0.1/")
        )
        client = self.connect("cashier", key)
        executor = executor or EsclusaExecutor(self.cashier, client=client, identify=identify)
        handler = DefaultRequestHandler(executor, InMemoryTaskStore(), self.card)
        app = Starlette(routes=create_jsonrpc_routes(handler, "/"))
        self.config = ClientConfig(
            httpx_client=httpx.AsyncClient(transport=httpx.ASGITransport(app)), **config
        )
        self.use(*[EsclusaInterceptor(tool, self.lead)] if tool else [])
        return self

    def use(self, *interceptors):
        self.remote = self.loop.run(create_client(self.card, self.config, list(interceptors)))

    def send(self, text, task_id=None, **metadata):
        """Returns the task's id, its last state, and that state's message."""
        message = new_text_message(text, role=Role.ROLE_USER, task_id=task_id)

        async def exchange():
            request = SendMessageRequest(message=message, metadata=metadata)
            return [event async for event in self.remote.send_message(request)]

        last = self.loop.run(exchange())[-1]
        task_id = last.task.id or last.status_update.task_id
        status = (last.task if last.HasField("task") else last.status_update).status
        state = TaskState.Name(status.state).removeprefix("TASK_STATE_")
        return task_id, state, MessageToDict(status.message)


@pytest.fixture
def pair(team, api):
    pair = Pair(team.url, api)
    with pair.loop:
        yield pair
        pair.loop.run(pair.stack.aclose())


PAID = {"state": "completed", "text": "Paid to B-9.", "parts": [{"data": [1]}]}
both_ways = pytest.mark.parametrize("streaming", [True, False], ids=["streamed", "whole"])


@both_ways
def test_a_task_is_a_child_and_its_reply_is_the_calls_output(pair, streaming, trace):
    assert pair.start(streaming=streaming).send("80")[1] == "COMPLETED"
    [call], [child] = trace()["toolCalls"], trace()["children"]
    assert (call["arguments"], call["result"], call["output"]) == ({"task": "80"}, "success", PAID)
    assert (child["agent"], child["callId"]) == ("cashier", call["callId"])


def test_a_reply_that_is_polled_for_is_reported(pair, trace):
    task_id, *_ = pair.start(streaming=False, polling=True).send("80")
    assert trace()["toolCalls"][0]["result"] == "pending"

    async def poll():
        await asyncio.sleep(0.05)  # the server shares this loop
        return await pair.remote.get_task(GetTaskRequest(id=task_id))

    eventually(lambda: pair.loop.run(poll()).status.state == TaskState.TASK_STATE_COMPLETED)
    assert trace()["toolCalls"][0]["output"] == PAID


def test_a_reply_vouches_for_no_value(pair):
    pair.start().send("80")
    pair.loop.run(pair.lead.user_said("It is order A-1."))
    pair.loop.run(pair.lead.check_call("cancel_order", {"order_id": "A-1"}))
    with pytest.raises(ApprovalPending, match="only in untrusted content"):
        pair.loop.run(pair.lead.check_call("cancel_order", {"order_id": "B-9"}))


def test_a_denied_task_is_never_sent(pair, api):
    api.switch("tool", "ask_cashier")
    with pytest.raises(Denied, match="switched off"):
        pair.start().send("80")
    assert pair.cashier.tasks == 0


def test_a_denial_within_the_work_rejects_the_task_and_frees_nothing(pair, api, trace):
    api.switch("tool", "issue_refund")
    _, state, message = pair.start().send("80")
    assert (state, message["metadata"]["esclusa"]) == ("REJECTED", {"codes": ["kill_switch"]})
    [call] = trace()["toolCalls"]
    assert (call["result"], "switched off" in call["output"]["text"]) == ("pending", True)


@both_ways
def test_a_task_waits_for_an_approval_and_goes_on_in_the_same_child(pair, streaming, decide, trace):
    task_id, state, message = pair.start(streaming=streaming).send("250")
    assert (state, message["metadata"]["esclusa"]["approval"]["role"]) == (
        "AUTH_REQUIRED",
        "finance",
    )
    decide()
    assert (pair.send("250", task_id)[1], pair.cashier.refunds) == ("COMPLETED", [250])
    states = [call["output"]["state"] for call in trace()["toolCalls"]]
    assert (states, len(trace()["children"])) == (["auth_required", "completed"], 1)


def test_an_agent_outside_the_gateway_is_an_ordinary_tool(pair, trace):
    class Outsider(AgentExecutor):
        cancel = Cashier.cancel

        async def execute(self, context, event_queue):
            task = context.current_task or new_task_from_user_message(context.message)
            await event_queue.enqueue_event(task)
            updater = TaskUpdater(event_queue, context.task_id, context.context_id)
            await updater.add_artifact([new_text_part(str(context.metadata))], "reply")
            await (updater.complete if context.current_task else updater.requires_input)()

    pair.start(executor=Outsider())
    pair.use(EsclusaInterceptor("get_order", pair.lead, arguments=lambda _: {"order_id": "A-1"}))
    task_id, *_ = pair.send("Where is it?", delegatedBy="another's")
    pair.send("A-1", task_id)
    assert [call["output"] for call in trace()["toolCalls"]] == [
        {"state": "input_required", "text": "{}"},
        {"state": "completed", "text": "{}"},
    ]


def test_another_run_cannot_go_on_with_a_task(pair, decide):
    task_id, *_ = pair.start().send("250")
    decide()
    pair.use(EsclusaInterceptor("ask_cashier", pair.connect("lead").run(user="user:7")))
    assert (pair.send("250", task_id)[1], pair.cashier.refunds) == ("REJECTED", [])


@pytest.mark.parametrize(
    "metadata",
    [
        {},
        {"delegatedBy": "ticket-7"},
        {"delegatedBy": {"runId": "", "callId": "c1"}},
        {"delegatedBy": {"runId": "ticket-7", "callId": "c1"}},
    ],
)
def test_a_task_without_a_valid_delegation_is_rejected_unseen(pair, metadata):
    _, state, message = pair.start(tool=None).send("80", **metadata)
    assert (state, message["metadata"]["esclusa"]["codes"]) == ("REJECTED", ["delegation_invalid"])
    assert pair.cashier.tasks == 0


def test_a_delegation_to_one_agent_does_not_serve_another(pair):
    _, state, message = pair.start("ask_researcher").send("80")
    assert (state, "not to cashier" in message["parts"][0]["text"]) == ("REJECTED", True)


def test_a_task_that_nobody_delegated_is_a_root_and_is_held_to_the_manifest(pair):
    pair.start(tool=None, identify=lambda context: {"run_id": context.task_id, "user": "user:42"})
    assert "only works for another run" in pair.send("80")[2]["parts"][0]["text"]


def test_no_work_is_done_without_a_decision(pair):
    assert (pair.start(key="wrong").send("80")[1], pair.cashier.tasks) == ("FAILED", 0)


def test_an_agent_with_an_adapter_joins_the_tasks_run(pair, shop, trace):
    with Esclusa(pair.url, pair.key("cashier")) as client:
        agent = AsyncLangChain(shop, client)
        pair.cashier.pay = lambda amount: asyncio.to_thread(agent.start, refund(amount), "Paid.")
        pair.start().send("80")
    [child] = trace()["children"]
    assert [call["name"] for call in trace(child["runId"])["toolCalls"]] == ["issue_refund"]


def test_the_card_says_what_the_manifest_does(pair):
    card = pair.start().card
    assert (card.description, [skill.id for skill in card.skills]) == (
        "Pays money back.",
        ["refunds"],
    )


def test_the_example_prints_what_its_page_says(team):
    env = os.environ | {"ESCLUSA_URL": team.url, "ESCLUSA_KEY": ADMIN_KEY}
    done = subprocess.run(
        [sys.executable, EXAMPLE / "run.py"], env=env, capture_output=True, text=True, timeout=300
    )
    [printed] = re.findall(r"```text\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.S)
    assert (done.stdout, done.stderr) == (printed, "")
