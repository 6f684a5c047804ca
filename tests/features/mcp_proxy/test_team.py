"""One proxy for a team: the reference servers, the TypeScript SDK's client, and sign-in."""

import json
import subprocess
import sys
from importlib.util import find_spec
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from mcp import types

from control_plane.features.mcp_proxy.config_file import read_config
from control_plane.features.mcp_proxy.upstream_options import tools_of
from tests.features.mcp_proxy.rig import ESCLUSA, Listening, connected
from tests.support.api import unique
from tests.support.oidc import CLIENT_ID, CLIENT_SECRET, NODE
from tests.support.processes import eventually, free_port

RULES = """
- {when: {groups: [staff, platform]}, role: agent}
- {when: {groups: guests}, role: agent, agent: another}
- {when: {sub: console}, role: agent}
"""
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}}
HELLO["clientInfo"] = {"name": "test", "version": "1"}


def reference(name, *arguments):
    program = NODE / f"node_modules/@modelcontextprotocol/server-{name}/dist/index.js"
    return {"command": "node", "args": [str(program), *arguments]}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    subprocess.run(["git", "init", "--quiet", work], check=True)
    for name in ("ann", "bob"):
        (work / name).mkdir()
    return work


@pytest.fixture(scope="module")
def team_env(served, env):
    return env | {"ESCLUSA_KEY": served.api.with_key("agent", tenantId=served.api.tenant).key}


@pytest.fixture(scope="module")
def proxy(idp, team_env, folder, work, remote_shop, warm):
    python, *git = warm(sys.executable, "-m", "mcp_server_git")
    servers = {
        "files": reference("filesystem", "${WORK}"),
        "git": {"command": python, "args": git, "cwd": "${WORK}"},
        "everything": reference("everything") | {"env": {"OWN": "1"}},
        "shop": {"url": remote_shop.url, "headers": {"X-Shop-Key": "${SHOP_KEY}"}},
        "gone": {"url": f"http://127.0.0.1:{free_port()}/mcp"},
    }
    (config := folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    command = [*ESCLUSA, "mcp-proxy", "--config", config, "--agent", "team", "--authenticate"]
    command += ["--scope", "openid", "--scope", "api", "--port"]
    env = team_env | {"ESCLUSA_OIDC_ISSUER": idp.issuer, "ESCLUSA_OIDC_ROLES": RULES}
    env |= {"WORK": str(work), "SHOP_KEY": "own"}
    with Listening(lambda port: [*command, port], env, folder) as process:
        yield process


@pytest.fixture(scope="module")
def typescript(idp):
    def send(*command):
        print(json.dumps(command), file=node.stdin, flush=True)
        answer = json.loads(node.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["value"]

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", NODE / "mcp_client.js"], **pipes, text=True) as node:
        yield send


class Person:
    """With a client of the TypeScript SDK, through which they have signed in."""

    def __init__(self, typescript, idp, proxy, roots=None, groups=("staff",), **headers):
        self.typescript, self.name = typescript, idp.person(groups=groups)
        back = "http://127.0.0.1/console/callback"
        login = typescript("beginSignIn", proxy.url, CLIENT_ID, CLIENT_SECRET, back)
        [code] = parse_qs(urlsplit(idp.authorize(login, self.name)).query)["code"]
        self.token = typescript("finishSignIn", code)
        headers["Authorization"] = f"Bearer {self.token}"
        self.client = typescript("connect", proxy.url, headers, roots)

    def ask(self, method, **params):
        return self.typescript("ask", self.client, method, params)

    def call(self, name, meta=None, **arguments):
        return self.ask("callTool", name=name, arguments=arguments, _meta=meta or {})

    def reads(self, name, meta=None, **arguments):
        return self.call(name, meta, **arguments)["content"][0]["text"]

    def tools(self):
        return {tool["name"]: tool for tool in self.ask("listTools")["tools"]}


@pytest.fixture
def person(typescript, idp, proxy):
    return lambda **options: Person(typescript, idp, proxy, **options)


def post(proxy, token=None, method="initialize", params=HELLO, **headers):
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return httpx2.post(proxy.url, json=body, headers=headers, trust_env=False, timeout=60)


def test_a_real_client_uses_the_real_servers_beside_one_that_is_down(person, proxy, work):
    assert find_spec("mcp_server_git"), "Run `make install`."
    ann, note = person(), str(work / "note.txt")
    wanted = {"files", "git", "everything", "shop"}
    eventually(lambda: {name.partition("__")[0] for name in ann.tools()} == wanted, 120)
    assert "The MCP server gone failed" in proxy.output
    assert "content" in ann.tools()["files__read_text_file"]["outputSchema"]["properties"]

    ann.call("files__write_file", path=note, content="Hello.")
    assert ann.reads("files__read_text_file", path=note) == "Hello."
    ann.call("git__git_add", repo_path=".", files=["note.txt"])
    assert "new file:   note.txt" in ann.reads("git__git_status", repo_path=".")
    assert "no tool named git__git_reset" in ann.reads("git__git_reset", repo_path=".")

    resources = {each["uri"]: each["name"] for each in ann.ask("listResources")["resources"]}
    assert resources["kb://returns"] == "shop__kb://returns"
    for uri in (next(iter(resources)), "demo://resource/dynamic/text/7", "kb://returns"):
        assert ann.ask("readResource", uri=uri)["contents"][0]["uri"] == uri
    with pytest.raises(AssertionError, match="No MCP server that is up offers demo://nothing"):
        ann.ask("readResource", uri="demo://nothing")
    assert "shop__greet" in [each["name"] for each in ann.ask("listPrompts")["prompts"]]
    assert ann.ask("getPrompt", name="everything__simple-prompt")["messages"]
    assert "resource" in ann.call("everything__get-resource-reference")["content"][1]


def test_a_tool_outlasts_the_clients_time_out_by_reporting_progress(person, typescript):
    ann, name = person(), "everything__trigger-long-running-operation"
    ann.call(name, duration=0, steps=1)
    call = {"name": name, "arguments": {"duration": 3, "steps": 10}}
    result = typescript("callPatiently", ann.client, call, 2500)
    assert "completed" in result["content"][0]["text"]
    assert result["progress"][:9] == list(range(1, 10))


def test_two_users_never_share_a_run_a_budget_or_an_approval(person, api, shop):
    def refund(who, amount, meta=None):
        return who.reads("shop__issue_refund", meta, amount=amount)

    ann, bob = (person(**{"Esclusa-Run-Id": "same"}) for _ in range(2))
    assert "finance must approve" in refund(ann, 250)
    [anns] = api.items("/runs", user=ann.name)
    [approval] = api.items("/approvals", runId=anns["runId"], status="pending")
    assert api.approver("finance").decide({"approval": approval}).is_success

    assert "finance must approve" in refund(bob, 250)
    assert "finance must approve" in refund(bob, 250, {"esclusa/runId": anns["runId"]})
    assert shop.effects == []
    assert refund(ann, 250) == "Done."

    key = {"esclusa/idempotencyKey": unique("refund")}
    assert "refunded" in refund(ann, 90)
    assert refund(ann, 50, key) == refund(bob, 50, key) == refund(bob, 90) == "Done."
    assert refund(ann, 99, {"esclusa/runId": "new"}) == "Done."
    assert "refunded" in refund(ann, 98, {"esclusa/runId": "newer"})
    assert anns["runId"] not in [run["runId"] for run in api.items("/runs", user=bob.name)]


def test_a_run_has_its_tokens_subject_and_roles_and_outlives_the_token(idp, proxy, api):
    name = unique("ann")
    for roles in (["hr"], ["hr"], []):
        token = idp.access_token(name, proxy.url, groups=["staff"], roles=roles)
        with connected(proxy.transport(Authorization=f"Bearer {token}")) as agent:
            assert not agent.call("shop__inspect").is_error
    traces = [api.run(runId=run["runId"]).trace() for run in api.items("/runs", user=name)]
    found = sorted((trace["roles"], len(trace["toolCalls"])) for trace in traces)
    assert found == [(["hr", "staff"], 2), (["staff"], 1)]


def test_no_server_gets_a_clients_token_or_another_servers_secret(person):
    admin = person(groups=["platform"])
    seen = admin.call("shop__inspect")["structuredContent"]
    assert seen["headers"]["x-shop-key"] == "own"
    assert admin.token not in json.dumps(seen)
    assert {"OWN", "SHOP_KEY", "ESCLUSA_KEY"} & set(
        json.loads(admin.reads("everything__get-env"))
    ) == {"OWN"}
    assert "needs one of the roles" in person().reads("everything__get-env")


def test_a_request_without_a_good_token_is_told_where_to_sign_in(idp, proxy):
    bad = [idp.access_token(groups=["staff"]), idp.access_token(None, proxy.url, exp=1), "made-up"]
    address = proxy.url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp")
    for refusal in (post(proxy, token) for token in (None, *bad)):
        assert refusal.status_code == 401
        assert f'resource_metadata="{address}"' in refusal.headers["WWW-Authenticate"]
    metadata = httpx2.get(address, trust_env=False).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (proxy.url, [idp.issuer])


@pytest.mark.parametrize(("group", "why"), [("others", "No rule"), ("guests", "another tenant")])
def test_someone_whom_no_rule_sends_here_gets_nothing(idp, proxy, group, why):
    refusal = post(proxy, idp.access_token(None, proxy.url, groups=[group]))
    assert refusal.status_code == 403
    assert why in refusal.text


def test_a_session_serves_only_the_user_who_opened_it(idp, proxy):
    ann, bob = (idp.access_token(None, proxy.url, groups=["staff"]) for _ in range(2))
    session = {"Mcp-Session-Id": post(proxy, ann).headers["Mcp-Session-Id"]}
    assert [post(proxy, who, "ping", {}, **session).status_code for who in (bob, ann)] == [404, 200]


def test_a_server_is_reached_with_client_credentials(idp, proxy, tmp_path):
    oauth = {"issuer": idp.issuer, "clientId": CLIENT_ID, "scopes": ["api"]}
    secrets = {"right": CLIENT_SECRET, "wrong": "a-guess"}
    servers = {
        k: {"url": proxy.url, "oauth": oauth | {"clientSecret": v}} for k, v in secrets.items()
    }
    servers["without"] = {"url": proxy.url}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    found = tools_of(read_config(tmp_path / "mcp.json"), 60)
    assert "right__shop__inspect" in [tool["name"] for tool in found["right"]]
    assert "invalid_client" in str(found["wrong"])
    assert "a-guess" not in str(found["wrong"])
    assert "HTTP 401 Unauthorized" in str(found["without"])


def directories(text):
    return text.splitlines()[1:]


def test_each_client_works_under_its_own_roots_and_none_beyond_the_servers(person, work):
    ann, greedy = (person(roots=[place.as_uri()]) for place in (work / "ann", work.parent))
    people = (ann, greedy, person(), ann)
    found = [directories(who.reads("files__list_allowed_directories")) for who in people]
    assert found == [[str(it)] for it in (work / "ann", work, work, work / "ann")]


def test_a_lone_client_of_the_newest_revision_gives_and_changes_its_roots(
    idp, team_env, work, over_stdio, tmp_path
):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=place.as_uri())])

    config = tmp_path / "mcp.json"
    config.write_text(json.dumps({"mcpServers": {"files": reference("filesystem", str(work))}}))
    lone = over_stdio(team_env, "--config", config, "--agent", "team")
    with connected(lone, list_roots_callback=list_roots) as agent:
        eventually(agent.tools, 60)
        for place in (work / "ann", work / "bob"):
            told = agent.call("files__list_allowed_directories").content[0].text
            assert directories(told) == [str(place)]
