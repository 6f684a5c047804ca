import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import ModelRetry, ToolApproved, UserError
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.realtime import RealtimeModel

from esclusa import Denied
from tests.integrations.runtimes import PydanticAI
from tests.integrations.shop import LOOK_UP, Call, refund


@pytest.fixture
def runtime(shop, client):
    return PydanticAI(shop, client)


def test_arguments_overridden_after_an_approval_are_judged_afresh(runtime, shop, decide):
    paused = runtime.start(LOOK_UP, refund(250))
    decide()
    runtime.approval = ToolApproved(override_args=refund(290).arguments)
    runtime.resume(paused, "Sorry.")
    assert shop.refunds == []


async def run_stream(agent):
    async with agent.run_stream("Hello.", deps="user:42") as result:
        await result.get_output()


async def run_stream_events(agent):
    async with agent.run_stream_events("Hello.", deps="user:42") as events:
        async for _ in events:
            pass


async def stream_a_node(agent):
    async with agent.iter("Hello.", deps="user:42") as run:
        async for node in run:
            if agent.is_model_request_node(node):
                async with node.stream(run.ctx) as events:
                    async for _ in events:
                        pass


async def handle_events(agent):
    async def handler(_, events):
        async for _ in events:
            pass

    await agent.run("Hello.", deps="user:42", event_stream_handler=handler)


@pytest.mark.parametrize("read", [run_stream, run_stream_events, stream_a_node, handle_events])
def test_a_stream_is_refused_before_the_model_is_asked(runtime, read):
    with pytest.raises(UserError, match="A stream would show"):
        asyncio.run(read(runtime.agent))
    assert runtime.script.heard == []


class Voice(RealtimeModel):
    model_name = system = "voice"

    def connect(self, **_):
        pytest.fail("The model was reached.")


@pytest.mark.parametrize(
    "begin",
    [
        lambda realtime: realtime.session().__aenter__(),
        lambda realtime: realtime.answer_webrtc_offer("v=0"),
        lambda realtime: realtime.create_client_secret(),
    ],
)
def test_a_realtime_run_is_refused_before_it_connects(runtime, begin):
    with pytest.raises(UserError, match="A realtime model speaks"):
        asyncio.run(begin(runtime.agent.realtime(Voice(), deps="user:42")))


def test_a_structured_answer_is_checked(runtime):
    class Reply(BaseModel):
        text: str

    runtime.agent = runtime.build(Reply)
    with pytest.raises(Denied):
        runtime.start(Call("final_result", {"text": "VOUCHER-9"}))
    assert "VOUCHER" not in runtime.history()


def test_the_answer_is_checked_as_the_validators_left_it(runtime):
    runtime.agent.output_validator(lambda text: f"{text} Use VOUCHER-9.")
    with pytest.raises(Denied):
        runtime.start("Hello.")


def test_arguments_rewritten_after_the_allow_do_not_run(runtime, shop, trace):
    class Cents(AbstractCapability):
        async def before_tool_execute(self, ctx, *, call, tool_def, args):
            return args | {"amount": 8000} if "amount" in args else args

    runtime.agent = runtime.build(capabilities=[Cents()])
    with pytest.raises(UserError, match="changed the arguments of issue_refund"):
        runtime.start(LOOK_UP, refund(80), "Done.")
    assert (shop.refunds, trace()["toolCalls"][1]["result"]) == ([], "failed")


def test_a_model_retry_can_be_declared_to_have_had_no_effect(shop, client):
    shop.faults.append(ModelRetry("Again."))
    PydanticAI(shop, client, no_effect=ModelRetry).start(LOOK_UP, refund(80), refund(80), "Done.")
    assert shop.refunds == [80]
