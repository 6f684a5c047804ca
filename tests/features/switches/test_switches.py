from datetime import timedelta

import pytest

from tests.support.api import Api, codes
from tests.support.gateway import running

SWITCHES = "/admin/kill-switches"


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("tool", "search_web"),
        ("tool", "search_*"),
        ("policy", "tool.budget"),
        ("agent", "support"),
        ("route", "agent_loop"),
        ("model", "vendor/big-*"),
        ("prompt", "v7"),
        ("tenant", "tenant-*"),
        ("run", "run-*"),
    ],
)
def test_a_switch_stops_the_next_call_and_lifts_with_nothing_restarted(gateway, api, kind, name):
    setting = {"model": "vendor/big-2", "promptVersion": "v7"}
    run = api.run(**setting)
    running_call = run.call("search_web")

    effect = api.switch(kind, name, mode="block" if kind == "policy" else None)["effect"]

    [reason] = run.call("search_web")["reasons"]
    assert (reason["code"], reason["switch"]["reason"]) == ("kill_switch", "Incident.")
    assert "Incident." not in reason["message"]
    assert "may still be running" in effect
    assert run.report(running_call)["decision"] == "allow"
    assert [made["result"] for made in run.trace()["toolCalls"]] == ["success", "denied"]
    assert Api(gateway.http).run(**setting).call("search_web")["decision"] == "allow"
    api.lift(kind, name)
    assert run.call("search_web")["decision"] == "allow"


def test_a_tools_switch_covers_its_operations_and_an_operations_only_itself(api, run):
    api.switch("tool", "manage_ticket.delete")
    assert codes(run.call("manage_ticket", action="delete")) == ["kill_switch"]
    assert run.call("manage_ticket", action="get")["decision"] == "allow"
    api.switch("tool", "manage_ticket")
    assert codes(run.call("manage_ticket", action="get")) == ["kill_switch"]


def test_a_bypassed_policy_is_skipped_and_each_check_says_so(api, run):
    api.switch("policy", "tool.approval", mode="bypass")
    check = run.call("wire_money")
    assert (check["decision"], codes(check, "flag")) == ("allow", ["policy_bypassed"])


def test_no_bypass_lifts_an_invariant(api, run):
    api.switch("policy", "*", mode="bypass")
    run.call("send_email")
    assert codes(run.retrieve("orders/B", tenantId="globex")) == ["tenant_mismatch"]
    assert codes(run.retrieve("wiki/a")) == ["unknown_source"]
    assert codes(run.call("export", account="globex")) == ["tenant_mismatch"]
    assert codes(run.call("nothing")) == ["unknown_tool"]
    assert codes(run.call("issue_refund", amount=-1)) == ["invalid_arguments"]
    assert codes(run.call("send_email")) == ["duplicate_call"]


def test_a_switch_can_expire(gateway, api, run):
    api.switch("source", "web/*", expiresAt=(gateway.clock.now + timedelta(minutes=5)).isoformat())
    assert codes(run.retrieve("web/a/b")) == ["kill_switch"]
    gateway.clock.advance(minutes=5)
    assert run.retrieve("web/a/b")["decision"] == "allow"
    assert api.items(SWITCHES) == []


@pytest.mark.parametrize(
    ("path", "meant"),
    [
        ("tool/issue_refnd", "issue_refund"),
        ("agent/suport", "support"),
        ("route/agentloop", "agent_loop"),
        ("policy/tool.aproval", "tool.approval"),
    ],
)
def test_a_typo_does_not_look_like_success(api, path, meant):
    response = api.request("PUT", f"{SWITCHES}/{path}", {"reason": "Now!", "mode": "block"})
    assert (response.status_code, response.json()["nearMisses"][0]) == (404, meant)
    assert api.request("DELETE", f"{SWITCHES}/{path}").status_code == 404


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("tool/shell", {"reason": " "}, "reason"),
        ("policy/tool.budget", {}, "mode"),
        ("tool/shell", {"mode": "bypass"}, "mode"),
        ("run/r1", {}, "tenantId"),
        ("tool/shell", {"expiresAt": "2020-01-01T00:00:00Z"}, "expiresAt"),
        ("gadget/x", {}, "kind"),
    ],
)
def test_a_switch_that_could_not_work_is_refused(api, path, body, field):
    response = api.request("PUT", f"{SWITCHES}/{path}", {"reason": "Now!"} | body)
    assert (response.status_code, response.json()["errors"][0]["field"]) == (422, field)


def test_a_tenants_admin_can_neither_lift_the_gateways_switch_nor_see_other_tenants(database):
    with running(database) as gateway:
        root = gateway.api
        local = root.with_key("admin", tenantId=root.tenant)
        root.switch("tool", "shell", tenantId=None)
        root.switch("tenant", "globex", tenantId=None)
        root.switch("agent", "support", tenantId="globex")

        assert local.request("DELETE", f"{SWITCHES}/tool/shell").status_code == 404
        assert [switch["name"] for switch in local.get(SWITCHES)["items"]] == ["shell"]
        assert codes(local.run().call("shell")) == ["kill_switch"]
        assert local.switch("tool", "*", tenantId=None)["tenantId"] == root.tenant
        assert Api(gateway.http).run().call("search_web")["decision"] == "allow"


def test_a_switch_on_something_never_seen_is_set_with_a_warning(api):
    def warns(kind, name):
        return "Check the spelling" in api.switch(kind, name)["effect"]

    assert warns("tool", "shell"), "this tenant has no runs"
    api.run(runId="real").call("search_web")
    assert (warns("run", "rael"), warns("source", "kbb/*")) == (True, True)
    assert not any(warns("source", name) for name in ("kb/a", "kb/*", "k*"))
    assert not any(warns("run", name) for name in ("real", "other-*"))


def test_a_bypass_says_which_block_it_replaced_or_is_refused_if_it_must_not(api, run):
    api.switch("policy", "tool.approval", mode="block", reason="Paid twice.")
    careful = {"reason": "Slow.", "tenantId": api.tenant, "mode": "bypass", "replace": False}
    refused = api.request("PUT", f"{SWITCHES}/policy/tool.approval", careful)
    assert (refused.status_code, refused.json()["standing"]["mode"]) == (409, "block")
    assert codes(run.call("wire_money")) == ["kill_switch"]
    assert "stays shut" in api.switch("policy", "tool.budget", mode="bypass")["effect"]
    bypass = api.switch("policy", "tool.approval", mode="bypass")
    assert bypass["replaced"]["reason"] == "Paid twice."
    assert ("replaced the block" in bypass["effect"], "stays shut" in bypass["effect"]) == (
        True,
        False,
    )
    assert run.call("wire_money")["decision"] == "allow"


def test_space_around_a_name_is_dropped(api):
    (run := api.run(model="m-1")).call("search_web")
    padded = f"{api.tenant} "
    typed = {"tenant": padded, "run": f" {run.id}", "model": "m-1\xa0", "tool": "search_web "}
    for kind, name in typed.items():
        api.switch(kind, name.replace(" ", "%20"), tenantId=padded)
        assert codes(run.call("search_web")) == ["kill_switch"]
        api.ok("DELETE", f"{SWITCHES}/{kind}/{name.replace(' ', '%20')}", tenantId=padded)
    found = api.items("/runs", tenantId=padded, user=" user:42", tool="search_web ")
    assert [each["runId"] for each in found] == [run.id]
    assert api.get("/stats", tenantId=padded)["decisions"]


def test_a_name_that_really_ends_in_a_space_is_kept(api):
    plain, spaced = api.run(), api.run(tenantId=f"{api.tenant} ", runId="r ")
    spaced.call("search_web")
    api.switch("run", "r%20", tenantId=f"{api.tenant} ")
    api.switch("tool", "shell", tenantId=f"{api.tenant} ")
    assert codes(spaced.call("search_web")) == ["kill_switch"]
    assert plain.call("shell")["decision"] == "allow"
    assert [each["runId"] for each in api.items("/runs", tenantId=f"{api.tenant} ")] == ["r "]
