import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import ToolApproved, UserError

from control_plane.client import Denied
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


@pytest.mark.parametrize("read", [run_stream, run_stream_events])
def test_a_stream_is_refused_before_the_model_is_asked(runtime, read):
    with pytest.raises(UserError, match="A stream would show"):
        asyncio.run(read(runtime.agent))
    assert runtime.script.heard == []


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
