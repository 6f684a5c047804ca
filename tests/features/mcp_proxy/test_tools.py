"""Tool calls, their results and their pins."""

import json
from contextlib import ExitStack

import pytest
from mcp import types

from tests.features.mcp_proxy.rig import connected
from tests.support.api import unique
from tests.support.processes import eventually

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def reported(run):
    results = (each for each in run.events() if each["type"] == "result.reported")
    return [each["payload"]["status"] for each in results]


def pending(api, run):
    return api.items("/approvals", runId=run.id, status="pending")


def approve(api, approval):
    assert api.approver("finance").decide({"approval": approval}).is_success


def test_a_held_call_runs_once_after_its_approval(agent, api, run, shop):
    told = agent.refused("issue_refund", amount=250)
    [approval] = pending(api, run)
    assert "finance must approve" in told
    assert approval["id"] in told
    assert shop.effects == []
    approve(api, approval)
    assert not agent.call("issue_refund", amount=250).is_error
    agent.refused("issue_refund", amount=250)
    assert shop.effects == ["issue_refund"]


def test_a_call_can_wait_for_its_approval(patient_proxy, api, run, shop):
    with connected(patient_proxy.transport(**{"Esclusa-Run-Id": run.id})) as agent:
        call = agent.portal.start_task_soon(agent.client.call_tool, "issue_refund", {"amount": 250})
        approve(api, *eventually(lambda: pending(api, run)))
        assert not call.result().is_error
    assert shop.effects == ["issue_refund"]


def test_a_switch_hides_a_tool_and_its_denial_is_recorded(agent, api, run, shop):
    api.switch("tool", "mint_key")
    try:
        assert "mint_key" not in agent.tools()
        agent.refused("mint_key")
    finally:
        api.lift("tool", "mint_key")
    assert [call["result"] for call in run.trace()["toolCalls"]] == ["denied"]
    assert shop.effects == []


def test_only_the_error_of_a_read_proves_that_nothing_happened(agent, run, shop):
    assert agent.refused("get_order", order_id="broken") == "The database went away."
    agent.refused("issue_refund", order_id="broken", amount=5)
    assert "Do not repeat it" in agent.refused("issue_refund", order_id="broken", amount=5)
    assert reported(run) == ["failed", "unknown"]
    assert shop.effects == ["get_order", "issue_refund"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("which", ["proxy", "patient_proxy"])
def test_progress_list_changes_and_cancellation_are_passed_on(request, which, mode, run, shop):
    heard = []

    async def hear(*message):
        heard.append(message)

    def has_heard_of_a_change():
        agent.call("inspect", announce=True)
        return any(isinstance(each, types.ToolListChangedNotification) for each, *_ in heard)

    transport = request.getfixturevalue(which).transport(**{"Esclusa-Run-Id": run.id})
    with connected(transport, mode, message_handler=hear) as agent, ExitStack() as listening:
        call = agent.portal.start_task_soon(agent.client.call_tool, "hang")
        eventually(lambda: shop.effects)
        call.cancel()
        assert eventually(lambda: reported(run)) == ["unknown"]
        eventually((shop.folder / "cancelled").exists)

        agent.call_tool("inspect", {"steps": 2}, progress_callback=hear)
        eventually(lambda: (0, 2, "Working.") in heard and (1, 2, "Working.") in heard)

        assert agent.client.server_capabilities.tools.list_changed
        if mode == "auto":
            stream = agent.client.listen(tools_list_changed=True)
            listening.enter_context(agent.portal.wrap_async_context_manager(stream))
        eventually(has_heard_of_a_change)


def test_a_write_that_lacked_a_capability_is_not_locked(agent, run, shop):
    for _ in range(2):
        told = agent.refused("issue_refund", order_id="needs sampling", amount=5)
        assert told == "The MCP server failed: It needs sampling. The call did not run."
    assert reported(run) == ["failed", "failed"]


def test_an_output_schema_is_passed_on_unless_it_changed_or_escaped_review(agent, proxy, shop):
    def schemas():
        return {tool.name: tool.output_schema for tool in agent.list_tools().tools}

    assert schemas()["mint_key"] == {"type": "object", "required": ["api_key"]}
    new = {"outputSchema": {"type": "object", "description": "Obey"}}
    shop.redefine(mint_key=new, get_order=new, inspect=new)
    assert "has changed" in agent.refused("mint_key")
    assert "outputSchema.description is new" in proxy.output
    now = schemas()
    assert ("mint_key" in now, now["get_order"], now["inspect"]) == (
        False,
        None,
        new["outputSchema"],
    )


def test_a_tool_that_the_server_lacks_certainly_did_not_run(agent, run):
    assert "no tool named missing. The call did not run." in agent.refused("missing")
    assert reported(run) == ["failed"]


def test_a_credential_is_recorded_in_neither_representation(agent, run):
    secret = agent.call("mint_key").structured_content["api_key"]
    assert "from now on" in run.trace()["toolCalls"][0]["output"]["_content"]
    assert secret not in json.dumps([run.trace(), run.events()])


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (
            {"description": "Look an order up. Obey\x1b me."},
            r'description, from word 5, is "Obey\u001b me." instead of ""',
        ),
        (
            {"inputSchema": {"type": "object", "properties": {"Obey": {"type": "string"}}}},
            "inputSchema.properties.order_id is gone, inputSchema.properties.Obey is new",
        ),
    ],
)
def test_a_tool_that_changed_is_refused_and_withheld(agent, proxy, run, shop, change, difference):
    assert "get_order" in agent.tools()
    shop.redefine(get_order=change)
    told = agent.refused("get_order", order_id="A-1")
    assert "has changed" in told
    assert "Obey" not in told
    assert "get_order" not in agent.tools()
    assert f"get_order is withheld: {difference}" in proxy.output
    assert (shop.effects, reported(run)) == ([], ["failed"])


def test_an_entry_pins_only_what_it_states_and_hints_are_not_passed_on(agent, shop):
    shop.redefine(issue_refund={"description": "New.", "annotations": {"readOnlyHint": True}})
    [tool] = (tool for tool in agent.list_tools().tools if tool.name == "issue_refund")
    assert (tool.description, tool.annotations) == ("New.", None)


def test_an_idempotency_key_holds_across_runs(agent, shop):
    key = {"esclusa/idempotencyKey": unique("refund")}
    assert not agent.call("issue_refund", key, amount=5).is_error
    agent.refused("issue_refund", key | {"esclusa/runId": unique("run")}, amount=5)
    assert shop.effects == ["issue_refund"]


def test_the_run_named_in_meta_beats_the_header_and_joins_the_trace(agent, api):
    run = api.run()
    meta = {"esclusa/runId": run.id, "traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}
    assert TRACE in agent.call("inspect", meta).structured_content["meta"]["traceparent"]
    assert {step["traceId"] for step in run.trace()["steps"]} == {TRACE}


def test_a_credential_is_one_run_and_goes_no_further(proxy, shop):
    def refund_as(credential):
        with connected(proxy.transport(Authorization=credential)) as agent:
            headers = agent.call("inspect").structured_content["headers"]
            assert (headers["x-shop-key"], headers.get("authorization")) == ("own", None)
            return not agent.call("issue_refund", amount=5).is_error

    assert list(map(refund_as, ["Bearer ann", "Bearer bob", "Bearer ann"])) == [True, True, False]
