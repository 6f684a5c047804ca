"""Resources, prompts, and what is not forwarded at all."""

import pytest
from mcp import MCPError, types


def test_only_what_may_be_read_is_listed(agent):
    templates = agent.list_resource_templates().resource_templates
    assert [each.uri for each in agent.list_resources().resources] == ["kb://returns", "kb://next"]
    assert [each.uri_template for each in templates] == ["kb://{a}"]
    assert [each.name for each in agent.list_prompts().prompts] == ["greet"]


@pytest.mark.parametrize(
    ("uri", "why"),
    [
        ("db://users", "not a known source"),
        ("kb://hr/pay", "needs one of the roles"),
        ("kb://%68r/pay", "needs one of the roles"),
        ("kb://returns/%2e%2e/hr/pay", "Write the URI without"),
        ("kb://tenants/a", "does not carry this run's tenantId"),
    ],
)
def test_a_forbidden_resource_is_never_fetched(agent, shop, uri, why):
    with pytest.raises(MCPError, match=why):
        agent.read_resource(uri)
    assert shop.effects == []


@pytest.mark.parametrize(
    ("uri", "why"), [("kb://next", "only a draft"), ("kb://moved", "needs one of the roles")]
)
def test_what_came_back_is_judged_too(agent, shop, uri, why):
    with pytest.raises(MCPError, match=why):
        agent.read_resource(uri)
    assert shop.effects == [uri]


def test_a_prompt_is_judged_before_and_after_it_is_fetched(agent, shop):
    with pytest.raises(MCPError, match="may not read prompt:fire"):
        agent.get_prompt("fire", {"whom": "Ann"})
    with pytest.raises(MCPError, match="only a draft"):
        agent.get_prompt("greet", {"whom": "DRAFT"})
    assert shop.effects == ["greet"]


def test_what_is_not_gated_is_not_forwarded(agent, shop):
    with pytest.raises(MCPError, match="Method not found"):
        agent.complete(types.PromptReference(name="greet"), {"name": "whom", "value": "A"})
    assert (agent.client.instructions, shop.effects) == (None, [])


def test_a_switched_off_source_does_not_arrive_embedded(agent, api, run):
    def embedded(structured=None):
        return agent.call("inspect", embed=["kb://returns"], structured=structured)

    assert embedded({"text": "30 days."}).content[0].resource.text == "30 days."
    assert agent.get_prompt("greet", {"whom": "kb://returns"}).messages[0].content.resource
    api.switch("source", "kb://returns")
    try:
        plain, structured = embedded(), embedded({"text": "30 days."})
        prompt = agent.get_prompt("greet", {"whom": "kb://returns"})
    finally:
        api.lift("source", "kb://returns")
    for answer in (plain, structured, prompt):
        assert "A resource was withheld" in answer.model_dump_json()
        assert "30 days" not in answer.model_dump_json()
    assert (plain.is_error, structured.is_error) == (False, True)
    assert ["30 days" in str(call["output"]) for call in run.trace()["toolCalls"]] == [1, 0, 0]


def test_each_embedded_resource_is_judged_by_itself(agent):
    uris = ["kb://hr/pay", "kb://returns", "kb://next"]
    pay, returns, draft = agent.call("inspect", embed=uris, structured=None).content
    assert "needs one of the roles" in pay.text
    assert returns.resource.text == "30 days."
    assert "only a draft" in draft.text
