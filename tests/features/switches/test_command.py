from datetime import UTC, datetime, timedelta

import pytest

from tests.support.api import Api, codes


@pytest.fixture
def api(served):
    return Api(served.http)


def test_a_switch_says_what_it_stops_and_stops_it_until_lifted(esclusa, api, run):
    target = ("source", "web/*", "--tenant", api.tenant)
    assert "are denied for the tenant" in esclusa(
        "switch", "stop", *target, "--reason", "Poisoned."
    )
    assert codes(run.retrieve("web/a")) == ["kill_switch"]
    assert "Poisoned." in esclusa("switch", "list", "--tenant", api.tenant)
    esclusa("switch", "lift", *target)
    assert run.retrieve("web/a")["decision"] == "allow"


def test_a_switch_can_bypass_a_policy_for_a_while_under_the_earlier_names(esclusa, api):
    options = ("--tenant", api.tenant, "--reason", "Broken.", "--mode", "bypass", "--for", "2h")
    switch = esclusa.json("switch", "on", "policy", "tool.budget", *options)
    left = datetime.fromisoformat(switch["expiresAt"]) - datetime.now(UTC)
    assert (switch["mode"], round(left / timedelta(hours=1))) == ("bypass", 2)
    assert "Lifted" in esclusa("switch", "off", "policy", "tool.budget", "--tenant", api.tenant)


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
    assert advice in esclusa.fails("switch", "stop", *target, "--reason", "Incident.")


def test_a_tripped_switch_shows_what_tripped_it(esclusa, api, run):
    for _ in range(2):
        run.report(run.call("shell"), "failed")
    listed = esclusa("switch", "list", "--tenant", api.tenant)
    for expected in ("tripwire:flaky", "2 failures in a row", run.id, "Next trial call"):
        assert expected in listed


def test_only_one_of_two_switches_of_a_name_is_lifted_if_that_is_asked(esclusa, api, run):
    def standing_after(*only):
        api.switch("tool", "shell")
        esclusa("switch", "lift", "tool", "shell", "--tenant", api.tenant, *only)
        return [switch["setBy"] for switch in api.items("/admin/kill-switches")]

    for attempt in range(2):
        run.report(run.call("shell", attempt=attempt), "failed")
    assert standing_after("--only", "operator") == ["tripwire:flaky"]
    assert standing_after() == []
