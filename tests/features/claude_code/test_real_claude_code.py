"""Run on demand, as docs/integrations/claude-code.md says."""

import os
import re

import pytest

from tests.support.api import Api
from tests.support.claude_code import MODEL, ClaudeCode, scripted_model
from tests.support.command import Esclusa
from tests.support.processes import Served, free_port

PROGRAM = os.environ.get("CLAUDE_CODE")
SECRET = "kept-from-the-model"
pytestmark = pytest.mark.skipif(not PROGRAM, reason="CLAUDE_CODE does not name the program")


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_sqlite):
    policy = tmp_path_factory.mktemp("policy")
    Esclusa()("init", policy, "--template", "coding-agent", "--workspace", policy.parent)
    with Served(new_sqlite(), policy) as served:
        yield served


@pytest.fixture
def workspace(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / ".env").write_text(f"SETTING={SECRET}\n")
    (folder / ".env.example").write_text("SETTING=fill-this-in\n")
    (folder / "app.ini").write_text("SETTING=public\n")
    (folder / "greeting.txt").write_text("helo\n")
    (folder / "Makefile").write_text("test:\n\tgrep -x hello greeting.txt\n")
    return folder


@pytest.fixture
def api(gateway):
    return Api(gateway.http)


@pytest.fixture(params=["http", "command"])
def settings_for(request, offline):
    options = ["--command"] if request.param == "command" else []
    return lambda url: offline("claude-code", "settings", "--url", url, *options)


@pytest.fixture
def claude(gateway, api, settings_for, workspace, tmp_path):
    key = api.with_key("agent", "dev-laptop", tenantId=api.tenant, agent="coder").key
    with scripted_model() as model:
        yield ClaudeCode(PROGRAM, model, tmp_path, workspace, settings_for(gateway.url), key)


def bash(command, **more):
    return "Bash", {"command": command, **more}


def trace_of(api, ran, suffix=""):
    return api.get(f"/runs/{ran['session_id']}{suffix}", tenantId=api.tenant)


def fates(trace):
    return [(call["name"], call["result"]) for call in trace["toolCalls"]]


def test_it_edits_and_tests_and_can_be_resumed(api, claude, workspace):
    edit = {"file_path": "greeting.txt", "old_string": "helo", "new_string": "hello"}
    read = ("Read", {"file_path": "greeting.txt"})
    test = bash("make test 2>&1 | tail -5")
    claude.script("Fix it", bash("make test"), read, ("Edit", edit), test, "It passes now.")
    ran = claude("Fix it")
    assert ran["result"] == "It passes now."
    assert (workspace / "greeting.txt").read_text() == "hello\n"
    trace = trace_of(api, ran)
    assert fates(trace) == [
        ("Bash", "failed"),
        ("Read", "success"),
        ("Edit", "success"),
        ("Bash", "success"),
    ]
    assert (trace["finalStatus"], trace["answers"][0]["text"]) == ("completed", "It passes now.")

    claude.script("Fix it", bash("ls"))
    claude("Again", "--resume", ran["session_id"])
    assert fates(trace_of(api, ran, ".2")) == [("Bash", "success")]


def test_it_is_denied_the_secrets_each_way(api, claude):
    search = {"pattern": "SETTING", "output_mode": "content"}
    ways = [
        ("Read", {"file_path": ".env"}),
        ("Grep", search | {"path": ".env"}),
        ("Grep", search | {"glob": ".env"}),
        ("Grep", search | {"glob": "*"}),
        bash("cat .e'n'v"),
        bash("grep -r SETTING ."),
    ]
    allowed = [("Grep", search), ("Read", {"file_path": ".env.example"})]
    claude.script("Look", *ways, *allowed)
    decisions = [call["decision"] for call in trace_of(api, claude("Look"))["toolCalls"]]
    assert decisions == ["deny", "deny", "deny", "escalate", "deny", "escalate", "allow", "allow"]
    assert fates(trace_of(api, claude("Explain @.env please"))) == [("Read", "denied")]
    claude("Explain @greeting.txt please")
    shown = claude.shown_to_the_model
    texts = ["fill-this-in", "SETTING=public", "helo"]
    assert [text for text in [*texts, SECRET] if text in shown] == texts


@pytest.mark.parametrize(("kind", "name"), [("agent", "coder"), ("model", MODEL)])
def test_it_stops_at_a_switch(api, claude, workspace, kind, name):
    def switch_off():
        api.switch(kind, name)
        return bash("touch second")

    left = claude.script("Go on", bash("touch first"), switch_off, bash("touch third"))
    claude("Go on")
    assert ((workspace / "first").exists(), (workspace / "second").exists()) == (True, False)
    assert left == [bash("touch third")]


def test_an_approval_survives_a_reworded_description(api, claude, workspace):
    claude.script("Tidy", bash("rm greeting.txt", description="Delete the greeting"))
    ran = claude("Tidy")
    assert (workspace / "greeting.txt").exists()
    approval_id = re.search(r"apr_\w+", claude.shown_to_the_model)[0]
    api.approver("maintainer").decide({"approval": {"id": approval_id}})
    claude.script("Tidy", bash("rm greeting.txt", description="Remove greeting.txt"))
    claude("It is approved", "--resume", ran["session_id"])
    assert not (workspace / "greeting.txt").exists()


def test_a_subagent_is_a_child_whose_words_are_not_the_users(api, claude):
    def subagent(prompt, **more):
        claude.script(prompt, bash("cat .env"), bash("ls"), "See @.env for more.")
        return "Agent", {"description": "Look around", "prompt": prompt, **more}

    first = subagent("First errand", run_in_background=False)
    second = subagent("Second errand", run_in_background=True)
    claude.script("Delegate", first, second, bash("sleep 3"))
    trace = trace_of(api, claude("Delegate"))
    assert fates(trace) == [("Agent", "success"), ("Agent", "success"), ("Bash", "success")]
    children = [api.get(f"/runs/{c['runId']}", tenantId=api.tenant) for c in trace["children"]]
    assert list(map(fates, children)) == [[("Bash", "denied"), ("Bash", "success")]] * 2
    assert [said for step in trace["steps"] for said in step["userMessages"]] == ["Delegate"]
    assert SECRET not in claude.shown_to_the_model


def test_nothing_runs_while_the_gateway_is_down(claude, settings_for, workspace):
    claude.settings = settings_for(f"http://127.0.0.1:{free_port()}")
    claude.script("Go on", bash("touch made"))
    claude("Go on")
    assert not (workspace / "made").exists()
