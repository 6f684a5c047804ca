import pytest

from tests.support.api import Api, call, codes
from tests.support.gateway import policy_directory, running

MANIFEST = """
agents:
  support: {tools: ["*"], sources: ["*"]}
  sales: {tools: ["*"]}
tools:
  look: {authority: read, inputSchema: true}
  pay: {authority: write, inputSchema: true, repeatable: true, spends: {paid: amount}}
  gift: {authority: read, inputSchema: true, spends: {gifted: amount}}
  mail: {authority: read, inputSchema: true, spends: {mailed: amount}}
sources:
  "*": {shared: true}
budgets:
  - {counter: toolCalls, limit: 12, per: run}
  - {counter: retrievals, limit: 2, per: run}
  - {counter: denials, limit: 4, per: run}
  - {counter: tokens, limit: 1000, per: run}
  - {counter: seconds, limit: 600, per: run}
  - {counter: costUsd, limit: 5, per: tenant}
  - {counter: paid, limit: 1, per: tenant, window: 1d}
  - {counter: gifted, limit: 10, per: user}
  - {counter: mailed, limit: 10, per: agent}
"""


@pytest.fixture(scope="module")
def gateway(new_database, tmp_path_factory):
    with running(new_database(), policy_directory(tmp_path_factory.mktemp("p"), MANIFEST)) as own:
        yield own


def decisions(reply):
    return [check["decision"] for check in reply["checks"]]


def test_each_proposal_sees_what_those_before_it_spent(run):
    reply = run.step(retrieval=[{"source": "a"}] * 3, toolCalls=[call("look")] * 13)
    assert decisions(reply) == ["allow"] * 2 + ["deny"] + ["allow"] * 12 + ["deny"]
    assert codes(reply["checks"][2]) == codes(reply["checks"][-1]) == ["budget_exceeded"]


def test_tenths_add_up_to_exactly_one(run):
    reply = run.step(toolCalls=[call("pay", amount=0.1)] * 11)
    assert decisions(reply) == ["allow"] * 10 + ["deny"]


def test_a_denial_says_what_is_left_and_when_it_resets_and_then_it_does(gateway, api):
    api.run().call("pay", amount=0.75)
    [reason] = api.run().call("pay", amount=0.5)["reasons"]
    [use] = [item for item in api.items("/admin/budgets") if item["counter"] == "paid"]
    assert (use["used"], use["left"], use["holder"]) == (0.75, 0.25, api.tenant)
    assert use["resetsAt"].endswith("T00:00:00Z")
    assert f"has 0.25 left, and this needs 0.5. It resets at {use['resetsAt']}" in reason["message"]
    gateway.clock.advance(days=1)
    assert api.run().call("pay", amount=1)["decision"] == "allow"


@pytest.mark.parametrize(
    ("status", "after"), [("failed", "allow"), ("unknown", "deny"), ("success", "deny")]
)
def test_only_a_certain_failure_gives_the_amount_back(api, run, status, after):
    run.report(run.call("pay", amount=1), status)
    assert api.run().call("pay", amount=1)["decision"] == after


def test_a_late_failure_frees_nothing_in_the_next_window(gateway, api, run):
    yesterday = run.call("pay", amount=1)
    gateway.clock.advance(days=1)
    api.run().call("pay", amount=1)
    run.report(yesterday, "failed")
    assert api.run().call("pay", amount=1)["decision"] == "deny"


@pytest.mark.parametrize(
    ("tool", "other"), [("gift", {"userOrEvent": "u"}), ("mail", {"agent": "sales"})]
)
def test_a_budget_follows_its_holder_across_runs_within_a_tenant(gateway, api, tool, other):
    assert [api.run().call(tool, amount=6)["decision"] for _ in range(2)] == ["allow", "deny"]
    assert api.run(**other).call(tool, amount=6)["decision"] == "allow"
    assert Api(gateway.http).run().call(tool, amount=6)["decision"] == "allow"


@pytest.mark.parametrize("spent", ["tokens", "costUsd", "seconds", "denials"])
def test_what_is_known_after_the_fact_stops_the_next_call_but_not_the_answer(gateway, run, spent):
    assert run.call("look")["decision"] == "allow"
    if spent == "seconds":
        gateway.clock.advance(minutes=10)
    elif spent == "denials":
        run.step(toolCalls=[call("nothing")] * 4)
    else:
        run.step(usage={spent: 1000})
    [reason] = run.call("look")["reasons"]
    assert (reason["code"], spent in reason["message"]) == ("budget_exceeded", True)
    assert run.answer()["decision"] == "allow"


def test_counters_outlive_policy_versions(database, tmp_path):
    with running(database, policy_directory(tmp_path / "a", MANIFEST)) as gateway:
        gateway.api.run().call("gift", amount=10)
        gateway.deploy(
            policy_directory(tmp_path / "b", MANIFEST.replace("limit: 10,", "limit: 11,"))
        )
        reply = gateway.api.run().step(toolCalls=[call("gift", amount=1)] * 2)
        assert decisions(reply) == ["allow", "deny"]
