"""Each transport and revision, towards each kind of server."""

import json
import re
from pathlib import Path

import httpx2
import pytest
from mcp import StdioServerParameters

from tests.features.mcp_proxy.rig import ESCLUSA, SHOP, connected
from tests.support.api import unique
from tests.support.processes import free_port

PAGE = Path(__file__).parents[3] / "docs/integrations/mcp.md"
REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


def is_governed(agent, shop, mode):
    assert agent.client.protocol_version == REVISIONS[mode]
    assert agent.tools() == ["get_order", "issue_refund", "hang", "crash", "inspect", "mint_key"]
    assert agent.call("get_order", order_id="A-1").structured_content == {"total": 300}
    assert "at most the order's total" in agent.refused("issue_refund", amount=301)
    assert not agent.call("issue_refund", amount=80).is_error
    assert "Do not repeat it" in agent.refused("issue_refund", amount=80)
    assert "may not call drop_database" in agent.refused("drop_database")
    assert agent.read_resource("kb://returns").contents[0].text == "30 days."
    assert agent.get_prompt("greet", {"whom": "Ann"}).messages[0].content.text == "Greet Ann."
    assert shop.effects == ["get_order", "issue_refund", "kb://returns", "greet"]


@pytest.mark.parametrize("mode", REVISIONS)
@pytest.mark.parametrize("which", ["proxy", "patient_proxy"])
def test_an_http_client_is_governed(request, which, mode, shop):
    transport = request.getfixturevalue(which).transport(Authorization=unique("Bearer "))
    with connected(transport, mode) as agent:
        is_governed(agent, shop, mode)


@pytest.mark.parametrize("mode", REVISIONS)
def test_the_documented_configuration_governs_a_stdio_client(env, shop, warm, mode):
    lines = re.search(r"```diff\n(.*?)```", PAGE.read_text(), re.S)[1].splitlines()
    assert sum(line.startswith("+") for line in lines) <= 5
    written = "".join(line[1:] for line in lines if not line.startswith("-"))
    entry = json.loads(written)["mcpServers"]["shop"]
    installed = {"esclusa": warm(*ESCLUSA), "shop-server": warm(*SHOP, "stdio")}
    words = [entry["command"], *entry["args"]]
    command, *args = (part for word in words for part in installed.get(word, [word]))
    filled_in = {name: env[name] for name in entry["env"]} | shop.env
    with connected(StdioServerParameters(command=command, args=args, env=filled_in), mode) as agent:
        is_governed(agent, shop, mode)
        assert agent.call("inspect").structured_content["variables"] == []


def test_a_hung_server_is_timed_out_and_its_write_is_not_repeated(
    api, env, shop, remote_shop, over_stdio
):
    run = api.run()
    options = ["--upstream", remote_shop.url, "--timeout", "3", "--run-id", run.id]
    identity = ["--tenant", api.tenant, "--agent", "support", "--user", "ann", "--role", "hr"]
    unpinned = env | {"ESCLUSA_KEY": api.with_key("agent").key}
    with connected(over_stdio(unpinned, *options, *identity), "legacy") as agent:
        assert "did not answer in 3 s. The call may have taken effect." in agent.refused("hang")
        assert "may have taken effect. Do not repeat it." in agent.refused("hang")
        assert "kb://hr/pay" in [each.uri for each in agent.list_resources().resources]
    assert shop.effects == ["hang"]
    assert (run.trace()["userOrEvent"], run.trace()["roles"]) == ("ann", ["hr"])


def test_nothing_is_forwarded_while_the_gateway_is_unreachable(env, shop, remote_shop, over_stdio):
    nowhere = env | {"ESCLUSA_URL": f"http://127.0.0.1:{free_port()}"}
    with connected(over_stdio(nowhere, "--upstream", remote_shop.url)) as agent:
        assert "nothing is allowed" in agent.refused("issue_refund", amount=5)
        for ask in (agent.list_tools, lambda: agent.read_resource("kb://returns")):
            with pytest.raises(Exception, match="nothing is allowed"):
                ask()
    assert shop.effects == []


def test_a_server_that_died_is_started_again(patient_proxy, shop):
    with connected(patient_proxy.transport(Authorization=unique("Bearer "))) as agent:
        assert "may have taken effect" in agent.refused("crash")
        assert not agent.call("get_order", order_id="A-1").is_error
    assert shop.effects == ["crash", "get_order"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.test"}, 421),
        ({"Origin": "https://other.test"}, 403),
        ({"Host": "mcp.test"}, 200),
    ],
)
def test_http_answers_only_to_its_own_names(proxy, headers, status):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    assert httpx2.post(proxy.url, json=body, headers=headers, trust_env=False).status_code == status
