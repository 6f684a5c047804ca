import hashlib
import json
from pathlib import Path

import jsonschema
import pytest

from tests.support.api import Api, call, codes, unique
from tests.support.gateway import sql

SCHEMAS = Path(__file__).parents[3] / "schemas"


def found(api, **filters):
    return [run["runId"] for run in api.items("/runs", **filters)]


def test_the_reply_and_the_trace_fit_their_published_schemas(run):
    reply = run.step(
        retrieval=[{"source": "web/a"}],
        toolCalls=[call("wire_money"), call("send_email", key="k"), call("nothing")],
        memoryWrites=[{"content": "a@example.com"}],
        finalAnswer={"text": "Done."},
    )
    for name, document in (("response", reply), ("trace", run.trace())):
        jsonschema.validate(document, json.loads((SCHEMAS / f"{name}.schema.json").read_text()))


def test_the_status_follows_the_last_step_that_proposed_something(run):
    assert run.step(goal="Help.")["status"] == "running"
    assert run.step(toolCalls=[call("nothing")])["status"] == "policy_blocked"
    assert run.step(userMessages=["Well?"])["status"] == "policy_blocked"
    assert run.step(finalAnswer={"text": "Sorry."})["status"] == "completed"
    assert run.step(toolCalls=[call("search_web")])["status"] == "running"


def test_an_idle_run_reads_as_failed_until_its_next_step(gateway, api, run):
    run.call("search_web")
    gateway.clock.advance(hours=1)
    assert run.trace()["stopReason"] == "The run was left idle for more than 1h."
    assert (found(api, status="failed"), found(api, status="running")) == ([run.id], [])
    assert run.step()["status"] == "running"


def test_a_closed_run_takes_results_and_nothing_else(run):
    check = run.call("send_email")
    assert [run.close(s).status_code for s in ("failed", "failed", "refused")] == [200, 200, 409]
    assert codes(run.call("search_web")) == ["run_closed"]
    assert run.report(check)["status"] == "failed"
    trace = run.trace()
    assert (trace["stopReason"], trace["toolCalls"][0]["result"]) == ("Gave up.", "success")


@pytest.mark.parametrize("run_id", ["a/events", "50% & ?#", "número\n7"])
def test_any_run_id_can_be_addressed(api, run_id):
    run = api.run(runId=run_id)
    run.step()
    assert run.trace()["runId"] == run.events()[0]["runId"] == run_id


def test_an_id_that_two_tenants_use_needs_the_tenant(gateway, api, run):
    run.step()
    assert api.get(run.path)["tenantId"] == api.tenant
    Api(gateway.http).run(runId=run.id).step()
    assert api.request("GET", run.path).status_code == 409


def test_pages_go_newest_first_and_skip_nothing_as_runs_arrive(api):
    started = [api.run().step()["runId"] for _ in range(5)]
    seen, cursor = [], ""
    while cursor is not None:
        page = api.get("/runs", tenantId=api.tenant, agent="support", limit=2, cursor=cursor)
        seen, cursor = seen + [run["runId"] for run in page["items"]], page["nextCursor"]
        api.run().step()
    assert seen == started[::-1]
    assert api.request("GET", "/runs", cursor="nonsense").status_code == 422


def test_each_filter_finds_its_run(gateway, api, run):
    other = api.run(agent="researcher", userOrEvent="user:7")
    other.step()
    between = gateway.clock().isoformat()
    run.step(parentRunId="parent", retrieval=[{"source": "web/a"}])
    reply = run.step(toolCalls=[call("manage_ticket", action="delete")])
    for name, value in {
        "agent": "support",
        "user": "user:42",
        "status": "needs_approval",
        "parentRunId": "parent",
        "tool": "manage_ticket.delete",
        "source": "web/a",
        "policy": "tool.approval",
        "code": "approval_required",
        "decision": "escalate",
        "policyVersion": reply["policyVersion"],
        "since": between,
    }.items():
        assert found(api, **{name: value}) == [run.id], name
    assert found(api, until=between) == [other.id]
    assert found(api, tool=unique("none")) == []


def test_filters_on_a_check_hold_of_the_same_check(api, run):
    run.step(toolCalls=[call("search_web"), call("drop_database")])
    assert found(api, tool="drop_database", decision="deny", code="not_permitted") == [run.id]
    assert found(api, tool="search_web", decision="deny") == []


def test_the_stored_chain_can_be_checked_from_the_documented_bytes(gateway, api):
    run = api.run(runId="ñ")
    run.step(goal="Añade.", toolCalls=[call("wire_money")])
    query = "SELECT * FROM events WHERE tenant_id = :tenant ORDER BY seq"
    previous = ""
    for seq, row in enumerate(sql(gateway.database, query, tenant=api.tenant), start=1):
        digest = hashlib.sha256((row.salt + row.payload).encode()).hexdigest()
        fields = [1, api.tenant, "ñ", seq, row.type, row.at, digest, previous]
        hashed = json.dumps(fields, separators=(",", ":"), ensure_ascii=False)
        previous = hashlib.sha256(hashed.encode()).hexdigest()
        assert row.hash == previous
    assert run.events()[-1]["hash"] == previous
