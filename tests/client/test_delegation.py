import asyncio
import json

import pytest

from esclusa import ApprovalPending, AsyncEsclusa, Denied, Esclusa, EsclusaError, NoEffect

TASK, ORDER = {"task": "See to A-1."}, {"order_id": "A-1"}


@pytest.fixture
def served(team):
    return team


@pytest.fixture
def client(served, api):
    with Esclusa(served.url, api.with_key("agent").key) as unpinned:
        yield unpinned


@pytest.fixture
def lead(client, api):
    return client.run("ticket-7", user="user:42", agent="lead", tenant=api.tenant)


def results(run):
    return [(call["result"], call.get("output")) for call in run.trace()["toolCalls"]]


def test_a_child_works_within_the_call_and_its_answer_is_the_result(lead):
    with lead.delegate("ask_researcher", TASK, goal="Look.") as child:
        child.check_call("get_order", ORDER)
        with pytest.raises(Denied, match="authority to read"):
            child.check_call("issue_refund", ORDER | {"amount": 5})
        child.check_answer("It was delivered.")
    assert results(lead) == [("success", "It was delivered.")]
    [below] = lead.trace()["children"]
    assert (below["runId"], below["agent"]) == (child.id, "researcher")
    assert (child.trace()["userOrEvent"], child.trace()["goal"]) == ("user:42", "Look.")


def test_a_denied_delegation_gives_no_child(lead):
    with pytest.raises(Denied, match="task"), lead.delegate("ask_researcher", {}):
        pytest.fail("the work began")


def test_a_tool_that_does_not_delegate_is_an_error_and_keeps_no_grant(lead):
    with pytest.raises(EsclusaError, match="does not delegate"), lead.delegate("get_order", ORDER):
        pytest.fail("the work began")
    assert results(lead)[0][0] == "failed"


@pytest.mark.parametrize(("error", "result"), [(TimeoutError, "pending"), (NoEffect, "failed")])
def test_work_that_raises_is_reported(lead, error, result):
    with pytest.raises(error), lead.delegate("ask_cashier", TASK):
        raise error("No line.")
    assert results(lead) == [(result, f"{error.__name__}: No line.")]


def test_a_child_that_waited_for_an_approval_goes_on_and_then_is_not_run_again(lead, api):
    def refund():
        with lead.delegate("ask_cashier", TASK, call_id="c1") as child:
            child.check_call("issue_refund", ORDER | {"amount": 250})

    with pytest.raises(ApprovalPending) as held:
        refund()
    api.approver("finance").decide(held.value.check.to_json())
    refund()
    with pytest.raises(Denied, match="already granted"):
        refund()
    assert (len(lead.trace()["children"]), results(lead)[0][0]) == (1, "success")


def test_another_call_does_not_take_over_a_delegation_in_progress(lead):
    with lead.delegate("ask_cashier", TASK, call_id="c1"):
        again = lead.delegate("ask_cashier", TASK, call_id="c2")
        with pytest.raises(Denied, match="already granted"), again:
            pytest.fail("the work began")


def test_a_reused_call_id_starts_another_child(lead):
    for tool in ("ask_researcher", "ask_cashier"):
        with lead.delegate(tool, TASK, call_id="call_0") as child:
            child.check_call("get_order", ORDER)
    assert {each["agent"] for each in lead.trace()["children"]} == {"researcher", "cashier"}


def test_a_delegation_that_was_passed_on_opens_one_child_elsewhere(lead, served, api):
    key = api.with_key("agent", tenantId=api.tenant, agent="researcher").key
    with lead.delegate("ask_researcher", TASK) as child, Esclusa(served.url, key) as elsewhere:
        sent = json.loads(json.dumps(child.delegated_by))
        elsewhere.run("far", delegated_by=sent).check_call("get_order", ORDER)
        with pytest.raises(Denied, match="already serves"):
            elsewhere.run(delegated_by=sent).check_call("get_order", ORDER)
        child.output = {"total": 300}
    assert [each["runId"] for each in lead.trace()["children"]] == ["far"]
    assert results(lead) == [("success", {"total": 300})]


def test_an_async_child_can_have_a_key_of_its_own(served, api, lead):
    def connect(agent):
        return AsyncEsclusa(served.url, api.with_key("agent", tenantId=api.tenant, agent=agent).key)

    async def work():
        async with connect("lead") as own, connect("researcher") as other:
            run = own.run("ticket-7", user="user:42")
            async with run.delegate("ask_researcher", TASK, client=other) as child:
                await child.check_answer("It was delivered.")
            with pytest.raises(Denied, match="delegates to researcher, not to lead"):
                async with run.delegate("ask_researcher", TASK) as child:
                    await child.check_answer("It was delivered.")

    asyncio.run(work())
    assert [result for result, _ in results(lead)] == ["success", "pending"]


def test_a_run_is_shown_whom_it_may_ask_and_a_child_what_it_is_left_with(lead):
    assert [agent.name for agent in lead.agents(skill="research")] == ["researcher"]
    with lead.delegate("ask_researcher", TASK) as child:
        assert (list(child.tools()), child.agents()) == (["get_order"], [])


def test_what_the_manifest_declares_is_told_whatever_is_switched_off(api):
    api.switch("tool", "ask_cashier")
    cashier = api.with_key("agent", tenantId=api.tenant, agent="cashier")
    assert cashier.items("/delegating-tools") == [
        {"name": "ask_researcher"},
        {"name": "ask_cashier"},
    ]
    assert cashier.get("/agents/cashier")["skills"] == ["refunds"]
    assert cashier.request("GET", "/agents/lead").status_code == 404
