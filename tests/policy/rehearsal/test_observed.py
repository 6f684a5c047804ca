"""A policy on trial, from publishing it to enforcing it."""

import html
import re

import pytest

from tests.console.visitor import Visitor
from tests.support.gateway import damage_in
from tests.support.processes import Served

ON_TRIAL = ("budgets:", "observe: ['*']\nbudgets:")
BROKEN = """package esclusa.rules.result.broken
remember["n"] := to_number(input.result.output) if input.call.name == "shell"
"""
SCENARIO = """scenarios:
  - name: wiring
    steps:
      - send: {agent: support, toolCalls: [{name: wire_money, arguments: {n: 1}}]}
        expect: FIRST
      - send: {toolCalls: [{name: wire_money, arguments: {n: 2}}]}
        expect: SECOND
"""
FLAGGED = "{decision: allow, flags: [approval_required]}"


@pytest.fixture(scope="module")
def served(new_database, candidate):
    with Served(new_database(), candidate(*ON_TRIAL, broken=BROKEN)) as gateway:
        yield gateway


@pytest.fixture
def day(api):
    """Two runs that enforcement would have touched, and two that it would not."""
    over, large, fine, stopped = (
        api.run(runId=name) for name in ("over", "large", "fine", "stopped")
    )
    over.report(over.call("get_order", order_id="A-1"), output={"total": 80})
    for amount in (90, 2000):
        over.report(over.call("issue_refund", order_id="A-1", amount=amount))
    over.report(over.call("shell"), output="ten")
    large.call("wire_money")
    fine.call("search_web")
    stopped.retrieve("orders/1", tenantId="other")


def test_statistics_and_listings_show_what_would_have_been_stopped(served, api, esclusa, day):
    found = api.get("/stats", tenantId=api.tenant)["wouldBe"]
    assert (found["deny"], found["escalate"], found["runs"]) == (3, 1, 2)
    assert [tuple(rule.values()) for rule in found["byRule"]] == [
        ("tool.refunds", "over_total", "deny", 2, 1),
        ("result.broken", "policy_error", "deny", 1, 1),
        ("tool.approval", "approval_required", "escalate", 1, 1),
        ("tool.budget", "budget_exceeded", "deny", 1, 1),
    ]
    assert "3 would have been denied and 1 escalated" in esclusa("stats", "--tenant", api.tenant)

    def listed(*filters):
        page = esclusa("runs", "list", "--tenant", api.tenant, "--would-be", *filters, "--json")
        return [run["runId"] for run in page["items"]]

    assert [listed(stop) for stop in ("deny", "escalate", "any")] == [
        ["over"],
        ["large"],
        ["large", "over"],
    ]
    assert listed("any", "--tool", "get_order") == []
    assert damage_in(served.database) == []


def test_the_console_leads_from_a_rule_to_the_runs_that_it_would_stop(api, day):
    visitor = Visitor.of(api)
    assert "would have denied 3 checks and held 1" in visitor.read("", tenantId=api.tenant)
    trial = visitor.get("/trial", tenantId=api.tenant).text
    [link] = re.findall(r'href="/console(/runs\?wouldBe=escalate&amp;policy[^"]+)"', trial)
    listing = visitor.get(html.unescape(link)).text
    assert re.findall(r"/run\?id=(\w+)", listing) == ["large"]
    assert "would escalate" in visitor.read("/run", id="large", tenantId=api.tenant)


def test_a_run_tells_what_would_have_stopped_it(api, esclusa, day):
    def told(*command):
        return esclusa(*command, "large", "--tenant", api.tenant)

    assert "(approval_required, would escalate)" in told("runs", "show")
    assert "would escalate approval_required by tool.approval" in told("policy", "explain")
    assert "Observed, not enforced: `wire_money` in step 1" in told("runs", "report")


def test_a_run_on_trial_becomes_a_test_that_passes(api, esclusa, candidate, day):
    directory = candidate(*ON_TRIAL, broken=BROKEN)
    esclusa("runs", "to-test", "over", "--tenant", api.tenant, "-o", directory / "a.scenario.yaml")
    assert "1 passed" in esclusa("policy", "test", directory)


def test_tests_enforce_an_observed_rule_unless_they_expect_its_flag(served, esclusa, candidate):
    directory = candidate(*ON_TRIAL)

    def write(name, first, second):
        text = SCENARIO.replace("FIRST", first).replace("SECOND", second)
        (directory / f"{name}.scenario.yaml").write_text(text)

    write("enforced", "{decision: escalate}", "{codes: [approval_required]}")
    write("flagged", FLAGGED, "{decision: allow}")
    write("both", FLAGGED, "{decision: escalate}")
    assert "is stored" in esclusa("policy", "publish", directory, "--no-activate")
    write("lax", "{decision: allow}", "{decision: allow}")
    said = esclusa("policy", "test", directory, exits=1)
    assert "expected allow, but got escalate" in said
    assert "3 passed, 1 failed" in said


def test_checking_names_what_is_observed_and_refuses_a_pattern_of_nothing(esclusa, candidate):
    directory = candidate("budgets:", "observe: ['tool.re*', '*.access']\nbudgets:")
    said = esclusa("policy", "check", directory)
    assert "not enforced: retrieval.access, tool.refunds." in said
    directory = candidate("budgets:", "observe: ['tools.*']\nbudgets:")
    assert "tools.* matches no policy" in esclusa("policy", "check", directory, exits=1)
