import pytest

from tests.support.api import Api, call, codes
from tests.support.gateway import policy_directory, running

MANIFEST = """
agents:
  support: {tools: ["*"]}
  intern: {tools: [look]}
tools:
  look: {authority: read, inputSchema: true}
  flaky: {authority: read, inputSchema: true}
tripwires:
  breaker: {when: toolFails, match: flaky, count: 3, within: 1m, expiresIn: 5m}
  looping: {when: runDenied, match: support, count: 3, within: 1m}
  rogue: {when: agentDenied, match: intern, count: 3, within: 1m, expiresIn: 10m}
"""


@pytest.fixture(scope="module")
def gateway(new_database, tmp_path_factory):
    with running(new_database(), policy_directory(tmp_path_factory.mktemp("p"), MANIFEST)) as own:
        yield own


def play(run, *statuses):
    for status in statuses:
        run.report(run.call("flaky"), status)


def test_failures_in_a_row_trip_the_tool_for_that_tenant_alone(gateway, api, run):
    play(run, "failed", "unknown", "failed")
    [reason] = api.run().call("flaky")["reasons"]
    [switch] = api.items("/admin/kill-switches")
    assert (reason["code"], reason["switch"]) == ("kill_switch", switch)
    assert (switch["setBy"], switch["tripped"]["runId"]) == ("tripwire:breaker", run.id)
    assert switch["reason"] == "3 failures in a row within 1m."
    assert Api(gateway.http).run().call("flaky")["decision"] == "allow"


def test_a_success_or_the_passing_of_time_starts_the_count_again(gateway, run):
    play(run, "failed", "failed", "success", "failed", "failed")
    gateway.clock.advance(minutes=1)
    play(run, "failed")
    assert run.call("flaky")["decision"] == "allow"


def test_a_breaker_closes_only_when_its_one_trial_call_succeeds(gateway, api, run):
    straggler = run.call("flaky")
    play(run, "failed", "failed", "failed")
    for outcome in ("failed", "success"):
        gateway.clock.advance(minutes=5)
        trial, second = run.step(toolCalls=[call("flaky")] * 2)["checks"]
        assert (trial["decision"], codes(second)) == ("allow", ["kill_switch"])
        run.report(straggler)
        assert len(api.items("/admin/kill-switches")) == 1
        run.report(trial, outcome)
    assert api.items("/admin/kill-switches") == []


def test_a_trial_that_succeeds_leaves_an_operators_switch_alone(gateway, api, run):
    play(run, "failed", "failed", "failed")
    gateway.clock.advance(minutes=5)
    trial = run.call("flaky")
    api.switch("tool", "flaky")
    run.report(trial)
    assert [switch["setBy"] for switch in api.items("/admin/kill-switches")] == ["admin"]


def test_a_run_that_keeps_being_denied_is_stopped_until_someone_lifts_it(api):
    run = api.run(runId="*")
    reply = run.step(toolCalls=[call("nothing")] * 3 + [call("look")])
    assert codes(reply["checks"][-1]) == ["kill_switch"]
    assert api.run().call("look")["decision"] == "allow"
    api.lift("run", "*")
    assert run.call("look")["decision"] == "allow"


def test_an_agent_that_keeps_being_denied_is_stopped_for_a_while(gateway, api):
    for _ in range(3):
        api.run(agent="intern").call("flaky")
    assert codes(api.run(agent="intern").call("look")) == ["kill_switch"]
    gateway.clock.advance(minutes=10)
    assert api.run(agent="intern").call("look")["decision"] == "allow"


def test_one_switch_does_not_trip_another(api, run):
    api.switch("tool", "flaky")
    run.step(toolCalls=[call("flaky")] * 5)
    assert run.call("look")["decision"] == "allow"
