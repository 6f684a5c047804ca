from datetime import UTC, datetime, timedelta

import pytest

from tests.support.api import codes


def test_a_key_works_from_its_making_to_its_revocation(esclusa, api):
    made = esclusa("keys", "create", "audit", "--role", "auditor", "--tenant", api.tenant)
    auditor = esclusa.using(ESCLUSA_KEY=made.split()[-1])
    [key] = auditor.json("keys", "list")["items"]
    assert key["id"] in auditor("keys", "list")
    assert "role admin" in auditor.fails("keys", "revoke", key["id"])
    esclusa("keys", "revoke", key["id"])
    assert "Check ESCLUSA_KEY" in auditor.fails("keys", "list")


def test_a_key_may_approve_for_several_roles(esclusa):
    roles = ("--approver-role", "finance", "--approver-role", "lead")
    key = esclusa.json("keys", "create", "desk", "--role", "approver", *roles)
    assert key["approverRoles"] == ["finance", "lead"]


def test_a_switch_says_what_it_stops_and_stops_it_until_lifted(esclusa, api, run):
    target = ("source", "web/*", "--tenant", api.tenant)
    assert "are denied for the tenant" in esclusa("switch", "on", *target, "--reason", "Poisoned.")
    assert codes(run.retrieve("web/a")) == ["kill_switch"]
    assert "Poisoned." in esclusa("switch", "list", "--tenant", api.tenant)
    esclusa("switch", "off", *target)
    assert run.retrieve("web/a")["decision"] == "allow"


def test_a_switch_can_bypass_a_policy_for_a_while(esclusa, api):
    options = ("--tenant", api.tenant, "--reason", "Broken.", "--mode", "bypass", "--for", "2h")
    switch = esclusa.json("switch", "on", "policy", "tool.budget", *options)
    left = datetime.fromisoformat(switch["expiresAt"]) - datetime.now(UTC)
    assert (switch["mode"], round(left / timedelta(hours=1))) == ("bypass", 2)


@pytest.mark.parametrize(
    ("target", "advice"),
    [
        (["tool", "isue_refund"], "Did you mean issue_refund?"),
        (["tool", ".."], "No tool matches .."),
        (["tool", ""], "cannot be empty"),
        (["tool", "shell", "--tenant", ""], "--tenant"),  # an unset variable is not every tenant
        (["tool", "shell", "--for", "soon"], "not a duration"),
    ],
)
def test_a_mistyped_switch_never_looks_like_success(esclusa, target, advice):
    assert advice in esclusa.fails("switch", "on", *target, "--reason", "Incident.")


def test_a_tripped_switch_shows_what_tripped_it(esclusa, api, run):
    for _ in range(2):
        run.report(run.call("shell"), "failed")
    listed = esclusa("switch", "list", "--tenant", api.tenant)
    for expected in ("tripwire:flaky", "2 failures in a row", run.id, "Next trial call"):
        assert expected in listed


def test_the_audit_log_says_who_changed_what_and_why(esclusa, api, run):
    api.approver("finance", name="desk").decide(run.call("wire_money"), reason="Invoice 7.")
    api.switch("tool", "shell", reason="It misbehaves.")
    audit = ("audit", "--tenant", api.tenant, "--since", "1h")
    _, switch, approval, key = (" ".join(line.split()) for line in esclusa(*audit).splitlines())
    assert switch.endswith(f"admin switch.set {api.tenant} tool shell It misbehaves.")
    assert approval.endswith("approved Invoice 7.")
    assert "approver key" in key
    assert [act["by"] for act in esclusa.json(*audit, "--by", "desk")["items"]] == ["desk"]
    assert "No acts" in esclusa(*audit, "--type", "run.erased")


def test_stats_sum_up_a_period(esclusa, api, run):
    run.report(run.call("get_order", order_id="A-1"))
    run.report(run.call("get_order", order_id="A-2"), "failed")
    run.call("get_order")
    api.approver("finance").decide(run.call("wire_money"))
    summary = " ".join(esclusa("stats", "--tenant", api.tenant, "--since", "2h").split())
    for expected in ("code invalid_arguments 1", "get_order 1 1 0 50.0%", "1 approved", "Wait"):
        assert expected in summary
    assert "get_order" not in esclusa("stats", "--tenant", api.tenant, "--until", "2h")


def test_budgets_show_use_against_limit(esclusa, api, run):
    run.call("issue_refund", order_id="A-1", amount=80.5)
    assert "80.5 of 1000" in esclusa("budgets", "--tenant", api.tenant)
