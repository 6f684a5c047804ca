"""A user's program, written against the first release with its documented names alone."""

import asyncio

import pytest

import control_plane.testing
from control_plane.client import (
    ApprovalPending,
    AsyncEsclusa,
    Denied,
    Esclusa,
    EsclusaError,
    NoEffect,
    NotAllowed,
    Refused,
    Unreachable,
)

ARTICLE = {"source": "kb/returns", "content": "Returns are free.", "updated_at": "2026-12-01"}
CITATION = {"source": "kb/returns", "quote": "Returns are free"}


def test_a_whole_run(esclusa_gateway, monkeypatch):
    assert isinstance(esclusa_gateway, control_plane.testing.TestGateway)
    monkeypatch.setenv("ESCLUSA_URL", esclusa_gateway.url)
    monkeypatch.setenv("ESCLUSA_KEY", esclusa_gateway.key("support"))
    run = Esclusa().run("ticket-7", user="user:42", roles=["support"], goal="Refund A-1")

    @run.tool(idempotency_key=lambda order_id: f"refund:{order_id}")
    def issue_refund(order_id, amount):
        if amount == 13:
            raise NoEffect("The bank said no.")
        return f"Refunded {amount}."

    run.user_said("It arrived broken.")
    run.report_usage(812, 0.004)
    assert "issue_refund" in run.tools()
    assert [source.name for source in run.sources(["kb/returns", "hr/pay"])] == ["kb/returns"]
    assert run.filter([ARTICLE, {"source": "hr/pay"}], lambda item: item) == [ARTICLE]
    assert run.check_source(ARTICLE).decision == "allow"
    run.report(run.check_call("get_order", {"order_id": "A-1"}).call_id, "success", {"total": 80})
    with pytest.raises(NoEffect):
        issue_refund("A-1", 13)
    assert issue_refund("A-1", 80) == "Refunded 80."
    with pytest.raises(Denied) as denied:
        issue_refund("A-1", 80)
    assert [reason.code for reason in denied.value.check.reasons] == ["duplicate_call"]
    assert run.step({"toolCalls": [{"name": "nothing", "arguments": {}}]}).decision == "deny"
    memory = run.check_memory("Likes tea.", kind="note", sources=["user"], consent=False)
    assert (memory.classification.owner, memory.content) == ("user:42", None)
    run.check_answer("Returns are free.", [CITATION], refusal=False)
    run.close("completed", "Refunded.")

    trace = run.trace()
    assert (trace["tenantId"], trace["finalStatus"]) == (esclusa_gateway.tenant, "completed")
    assert [call["result"] for call in trace["toolCalls"][:3]] == ["success", "failed", "success"]


def test_approvals_and_switches(esclusa_gateway):
    run = esclusa_gateway.client("support").run(user="user:42")

    def held(amount):
        with pytest.raises(ApprovalPending) as pending:
            run.check_call("issue_refund", {"amount": amount})
        return pending.value.check.approval.id

    esclusa_gateway.approve(held(250))
    run.check_call("issue_refund", {"amount": 250})
    esclusa_gateway.reject(held(300), "Too much.")
    with pytest.raises(Denied, match="Too much"):
        run.check_call("issue_refund", {"amount": 300})
    esclusa_gateway.switch_off("tool", "get_order")
    with pytest.raises(NotAllowed):
        run.check_call("get_order", {})


def test_an_async_run(esclusa_gateway):
    async def converse():
        async with AsyncEsclusa(esclusa_gateway.url, esclusa_gateway.admin_key) as client:
            run = client.run(user="user:42", tenant=esclusa_gateway.tenant, agent="support")

            @run.tool("get_order")
            async def look_up(order_id):
                return {"total": 80}

            await run.user_said("Where is A-1?")
            assert await look_up("A-1") == {"total": 80}
            assert await run.filter([ARTICLE], lambda item: item) == [ARTICLE]
            with pytest.raises(Denied):
                await run.check_call("cancel_order", {"order_id": "Z-9"})
            await run.check_answer("Returns are free.", [CITATION])
            return await run.trace()

    assert asyncio.run(converse())["finalStatus"] == "completed"


def test_errors(esclusa_gateway):
    with pytest.raises(Refused) as refused:
        Esclusa(esclusa_gateway.url, "wrong", timeout=15, retries=0).run(user="u").step({})
    assert refused.value.status == 401
    assert refused.value.detail
    assert all(issubclass(error, EsclusaError) for error in (Refused, Unreachable, NotAllowed))
