import re

import pytest

from control_plane.features.runs.model import RunFilter
from control_plane.terminal import remote
from tests.support.api import Api, call


@pytest.fixture
def api(served):
    return Api(served.http)


def ids(page):
    return [run["runId"] for run in page["items"]]


def test_a_timeline_goes_from_goal_to_stop_reason_in_order(esclusa, api):
    run = api.run(goal="Refund order A-1")
    run.step(userMessages=["It broke."], retrieval=[{"source": "orders/B-7", "tenantId": "other"}])
    held = run.call("issue_refund", "c1", order_id="A-1", amount=250)
    run.call("get_order", order_id="A-1")
    api.approver("finance", name="desk").decide(held)
    run.report(run.call("issue_refund", "c1", order_id="A-1", amount=250), output={"id": "R-1"})
    run.answer("Refunded.", {"source": "tool:c1"})

    story = [
        "Refund order A-1",
        "user:42",
        run.trace()["steps"][0]["policyVersion"],
        "It broke.",
        "deny      retrieve orders/B-7",
        "retrieval.access (tenant_mismatch)",
        "escalate  call issue_refund",
        "allow     call get_order",
        "desk (finance) approved",
        "allow     call issue_refund",
        'result of c1: success {"id": "R-1"}',
        "cites tool:c1",
        "Void the refund",
        "completed: The final answer was allowed.",
    ]
    assert re.search(".*".join(map(re.escape, story)), esclusa("runs", "show", run.id), re.DOTALL)


@pytest.mark.parametrize(("kind", "name"), [("tool", "shell"), ("agent", "support")])
@pytest.mark.parametrize("view", ["show", "report"])
def test_a_denial_by_a_switch_names_the_switch(esclusa, api, run, kind, name, view):
    api.switch(kind, name, reason="It misbehaves.")
    run.step(toolCalls=[call("shell")])
    switch = rf"switch on the {kind} {name} for {api.tenant}, set by admin at \S+ It misbehaves"
    assert re.search(switch, esclusa("runs", view, run.id))


def test_json_is_the_apis_own(esclusa, run):
    run.call("get_order", order_id="Ñ-1")
    assert esclusa.json("runs", "show", run.id) == run.trace()


@pytest.mark.parametrize("run_id", ["a/b/events", "50% off?#", "../x", "ñandú"])
def test_any_id_can_be_shown_and_closed(esclusa, api, run_id):
    api.run(runId=run_id).call("get_order", order_id="A-1")
    esclusa("runs", "close", run_id, "--status", "failed", "--reason", "Gave up.")
    assert "failed (closed)" in esclusa("runs", "show", run_id, "--tenant", api.tenant)


def test_an_ambiguous_id_asks_for_the_tenant(esclusa, api, run):
    run.step()
    api.run(runId=run.id, tenantId=f"{api.tenant}-2").step()
    assert "Add --tenant" in esclusa.fails("runs", "show", run.id)


def test_a_listing_pages_up_to_its_limit(esclusa, api, monkeypatch):
    monkeypatch.setattr(remote, "_LARGEST_PAGE", 2)
    newest_first = [api.run().step()["runId"] for _ in range(6)][::-1]
    listing = ("runs", "list", "--tenant", api.tenant, "--limit")
    assert ids(esclusa.json(*listing, 5)) == newest_first[:5]
    assert ids(esclusa.json(*listing, 9)) == newest_first
    assert "Raise --limit" in esclusa(*listing, 5)


def test_every_filter_of_the_api_is_an_option(esclusa, api):
    run = api.run(parentRunId="parent", model="m-1", promptVersion="v1")
    run.report(run.call("search_web"))
    step = run.step(retrieval=[{"source": "web/a"}], toolCalls=[call("get_order", id="A-1")])
    filters = {
        "agent": ("support", "researcher"),
        "user": ("user:42", "user:7"),
        "status": ("policy_blocked", "completed"),
        "parent_run_id": ("parent", "other"),
        "tool": ("get_order", "shell"),
        "argument": ("A-1", "A-2"),
        "source": ("web/a", "web/b"),
        "policy": ("tool.schema", "tool.budget"),
        "code": ("invalid_arguments", "kill_switch"),
        "decision": ("deny", "escalate"),
        "policy_version": (step["policyVersion"], "sha256:0"),
        "since": ("2h", "2999-01-01"),
        "until": ("2999-01-01T00:00:00+02:00", "2h"),
        "started_since": ("2h", "2999-01-01"),
        "checked_since": ("2h", "2999-01-01"),
        "checked_until": ("2999-01-01", "2h"),
        "effect": ("deny", "escalate"),
        "result_of": ("search_web", "get_order"),
        "model": ("m-1", "m-2"),
        "prompt_version": ("v1", "v2"),
    }
    offered = esclusa("runs", "list", "--help")
    for name in set(RunFilter.model_fields) - {*filters, "tenant_id", "cursor"}:
        assert f"--{name.replace('_', '-')}" in offered
    for name, (hit, miss) in filters.items():
        option = "--" + name.removesuffix("_run_id").replace("_", "-")
        assert run.id in esclusa("runs", "list", "--tenant", api.tenant, option, hit)
        assert "No runs" in esclusa("runs", "list", "--tenant", api.tenant, option, miss)


def test_a_bad_time_is_refused_with_examples(esclusa):
    assert "2h" in esclusa.fails("runs", "list", "--since", "yesterday")
