import pytest

from tests.support.api import call, codes, unique

READ = [call("get_order", order_id="A-1")]


def test_a_cross_tenant_request_is_denied_and_recorded_before_anything_is_used(api):
    victim = api.run(tenantId=unique("victim"))
    victim.step(goal="Private business.")
    intruder = victim.on(api.with_key("agent", tenantId=api.tenant))

    reply = intruder.step(retrieval=[{"source": "web/a", "content": "loot"}], toolCalls=READ)

    assert (reply["decision"], codes(reply)) == ("deny", ["tenant_mismatch"])
    assert [codes(check) for check in reply["checks"]] == [["tenant_mismatch"]] * 2
    trace = intruder.trace()
    assert (trace["tenantId"], trace["finalStatus"]) == (api.tenant, "policy_blocked")
    assert [entry["accessDecision"] for entry in trace["context"]] == ["deny"]
    assert [made["result"] for made in trace["toolCalls"]] == ["denied"]
    assert api.get(victim.path, tenantId=victim.fields["tenantId"])["policyChecks"] == []


def test_an_intrusion_is_recorded_however_little_it_says(api):
    pinned = api.with_key("agent", tenantId=api.tenant)
    reply = pinned.ok("POST", "/evaluate", {"tenantId": "other"})
    assert codes(reply) == ["tenant_mismatch"]
    assert "tenant_mismatch" in pinned.get(f"/runs/{reply['runId']}")["stopReason"]


@pytest.mark.parametrize("change", [{"userOrEvent": "user:7"}, {"agent": "researcher"}])
def test_the_first_step_fixes_who_a_run_is_for(run, change):
    granted = run.call("send_email", to="a")
    result = {"callId": granted["callId"], "status": "failed"}

    reply = run.step(**change, goal="Hijacked.", toolResults=[result], toolCalls=READ)

    assert codes(reply) == ["identity_changed"]
    trace = run.trace()
    assert (trace["userOrEvent"], trace["agent"], trace["goal"]) == ("user:42", "support", "")
    assert trace["toolCalls"][0]["result"] == "pending"


def test_pins_stand_in_for_the_tenant_and_the_agent(api):
    pinned = api.with_key("agent", tenantId=api.tenant, agent="support")
    first = pinned.ok("POST", "/evaluate", {"userOrEvent": "user:1", "toolCalls": READ})
    later = pinned.ok("POST", "/evaluate", {"runId": first["runId"], "toolCalls": READ})
    assert (first["decision"], later["decision"]) == ("allow", "allow")
    assert codes(pinned.run(agent="researcher").step()) == ["identity_changed"]


def test_the_setting_stays_as_last_sent_and_a_change_is_recorded(api):
    run = api.run(roles=None)
    run.step(roles=["support"], goal="Refund.", model="m-1")
    assert run.call("issue_refund", amount=5)["decision"] == "allow"
    run.step(roles=[], route="rag")
    assert codes(run.call("issue_refund", amount=6)) == ["not_permitted"]
    trace = run.trace()
    assert (trace["goal"], trace["model"], trace["route"]) == ("Refund.", "m-1", "rag")
    assert [event["type"] for event in run.events()].count("run.changed") == 1


def test_an_unknown_agent_is_denied_with_the_near_miss(api):
    reply = api.run(agent="suport").step(toolCalls=READ)
    assert codes(reply) == codes(reply["checks"][0]) == ["unknown_agent"]
    assert "Did you mean support?" in reply["reasons"][0]["message"]


def test_an_agent_keeps_to_its_routes(api):
    assert codes(api.run(route="multi_agent").step()) == ["route_not_allowed"]


@pytest.mark.parametrize("field", ["tenantId", "agent", "userOrEvent"])
def test_a_first_step_must_say_who_it_is_for(api, field):
    response = api.run(**{field: None}).send()
    assert response.status_code == 422
    assert response.json()["errors"][0]["field"] == field
