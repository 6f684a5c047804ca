"""`GET /tools` and `GET /sources`."""

import pytest


@pytest.fixture
def agent(api):
    return api.with_key("agent", tenantId=api.tenant, agent="support")


def tools(api, **params):
    return {tool["name"]: tool for tool in api.get("/tools", **params)["items"]}


def test_a_pinned_key_is_told_its_granted_tools_and_their_schemas(agent):
    listed = tools(agent)
    assert listed["get_order"]["inputSchema"]["required"] == ["order_id"]
    assert listed["manage_ticket"]["operations"] == {"get": "read", "delete": "write"}
    assert "drop_database" not in listed


def test_a_tool_is_listed_only_for_a_role_that_may_call_it(agent):
    assert "issue_refund" not in tools(agent, role="sales")
    assert "issue_refund" in tools(agent, role=["sales", "support"])


def test_a_switch_hides_what_it_stops_from_its_own_tenant(api, agent):
    api.switch("tool", "s*")
    api.switch("tool", "manage_ticket.delete")
    assert not {"shell", "send_email"} & set(tools(agent))
    assert tools(agent)["manage_ticket"]["operations"] == {"get": "read"}
    assert "shell" in tools(api, agent="support", tenantId="another")


@pytest.mark.parametrize(("kind", "name"), [("agent", "support"), ("policy", "tool.budget")])
def test_an_agent_that_can_call_nothing_is_shown_nothing(api, agent, kind, name):
    api.switch(kind, name, mode="block")
    assert tools(agent) == {}


def test_grants_hide_nothing_while_they_are_not_enforced(api, agent):
    api.switch("policy", "tool.permission", mode="bypass")
    assert "drop_database" in tools(agent)


def test_a_key_sees_no_further_than_its_pins(api, agent):
    assert agent.request("GET", "/tools", agent="researcher").status_code == 404
    assert agent.request("GET", "/tools", tenantId="another").status_code == 404
    assert api.request("GET", "/tools").status_code == 422
    assert "Did you mean support?" in api.request("GET", "/tools", agent="suport").text


def test_sources_are_sifted_without_starting_a_run(api, agent):
    api.switch("source", "web/*")
    names = ["kb/returns", "kb/hr/pay", "orders/A-1", "payroll/ann", "web/news", "undeclared"]
    assert agent.items("/sources", name=names, role="support") == [
        {"name": "kb/returns", "shared": True},
        {"name": "orders/A-1", "shared": False},
    ]
    assert api.items("/runs") == []
