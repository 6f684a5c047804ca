"""`GET /agents`, and what a run in a family is shown."""

import pytest

from tests.support.gateway import policy_directory, running

MANIFEST = """
agents:
  support: {tools: ["*"], description: Talks to customers.}
  clerk: {tools: [pay, look]}
  researcher: {tools: ["*"], description: Looks things up., skills: [research]}
  lawyer: {skills: [research, law]}
  banker: {}
tools:
  ask: {authority: read, inputSchema: true, delegates: {agent: researcher, tools: [ask, look, pay]}}
  hand_over: {authority: write, inputSchema: true, delegates: {agent: researcher}}
  bank: {authority: write, inputSchema: true, delegates: {agent: banker}, roles: [finance]}
  route:
    authority: read
    delegates: {agentArgument: to}
    inputSchema:
      required: [to, task]
      properties: {to: {$ref: "#/$defs/Who"}, task: {type: string}}
      $defs: {Who: {enum: [lawyer, clerk]}}
  look: {authority: read, inputSchema: true}
  pay: {authority: write, inputSchema: true}
  reset: {authority: write, inputSchema: true, confirm: {}}
"""


@pytest.fixture(scope="module")
def gateway(new_database, tmp_path_factory):
    policy = policy_directory(tmp_path_factory.mktemp("agents") / "policy", MANIFEST)
    with running(new_database(), policy) as own:
        yield own


def names(api, path="/agents", **params):
    return [item["name"] for item in api.items(path, **params)]


def test_an_agent_is_told_whom_its_tools_and_roles_reach(api):
    agent = api.with_key("agent", tenantId=api.tenant, agent="support")
    assert names(agent) == ["clerk", "researcher", "lawyer"]
    assert "banker" in names(agent, role="finance")
    assert agent.items("/agents", skill="research") == [
        {"name": "researcher", "description": "Looks things up.", "skills": ["research"]},
        {"name": "lawyer", "skills": ["research", "law"]},
    ]
    assert names(api, agent="clerk") == []


def test_a_switch_on_the_agent_or_on_the_tool_hides_it(api):
    api.switch("agent", "researcher")
    assert names(api, agent="support") == ["clerk", "lawyer"]
    api.switch("tool", "route")
    assert names(api, agent="support") == []


def test_only_an_admin_or_an_auditor_may_name_no_agent(api):
    api.switch("agent", "banker")
    assert names(api.with_key("auditor")) == ["support", "clerk", "researcher", "lawyer"]
    assert api.with_key("agent").request("GET", "/agents").status_code == 422


def test_a_child_is_shown_only_what_its_chain_allows(api):
    run = api.run(roles=["finance"])
    narrow, wide = run.child(run.call("ask")), run.child(run.call("hand_over"))
    narrow.step(), wide.step()
    assert names(api, "/tools", runId=narrow.id) == ["ask", "look"]
    assert names(api, runId=narrow.id) == ["researcher"]
    assert {"bank", "reset"} & set(names(api, "/tools", runId=wide.id)) == {"bank"}

    run.step(roles=[])
    assert "banker" not in names(api, runId=wide.id, role="finance")
    api.switch("run", run.id)
    assert names(api, "/tools", runId=wide.id) == []


def test_a_run_that_has_not_started_needs_its_agent_named(api):
    assert names(api, "/tools", runId="soon", agent="clerk") == ["look", "pay"]
    assert api.request("GET", "/tools", runId="soon").status_code == 404


def test_a_pinned_key_learns_nothing_of_another_agents_run(api, run):
    run.step()
    clerk = api.with_key("agent", tenantId=api.tenant, agent="clerk")
    assert names(clerk, "/tools", runId=run.id) == ["look", "pay"]
