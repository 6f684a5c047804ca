import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import ADMIN_KEY, Api
from tests.support.command import Esclusa
from tests.support.gateway import damage_in
from tests.support.processes import Served, free_port

PROJECT = "/home/dev/project"
CREDENTIAL = "ghp_" + "a1B2c3D4e5F6" * 3
OWN_TOOLS = """\
tools:
  mcp__tracker__file: {authority: write, inputSchema: {type: object}}
  mcp__tracker__close: {authority: write, inputSchema: {type: object}, confirm: {}}
"""


def bash(command, **more):
    return {"tool_name": "Bash", "tool_input": {"command": command, **more}}


def agent(kind):
    return {"tool_name": "Agent", "tool_input": {"prompt": "Look.", "subagent_type": kind}}


STATUS, PUSH = bash("git status"), bash("git push")


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coding")
    Esclusa()("init", folder, "--template", "coding-agent", "--workspace", PROJECT)
    manifest, data = folder / "esclusa.yaml", folder / "data.yaml"
    manifest.write_text(manifest.read_text().replace("\ntools:\n", f"\n{OWN_TOOLS}"))
    data.write_text(data.read_text().replace(f'"{PROJECT}"', '"{/home,/Users}/*/project"'))
    return folder


@pytest.fixture(scope="module")
def gateway(new_sqlite, policy):
    with Served(new_sqlite(), policy, env={"ESCLUSA_MAX_REQUEST_BYTES": "10000"}) as served:
        yield served


@pytest.fixture
def api(gateway):
    return Api(gateway.http)


@pytest.fixture
def key(api):
    return api.with_key("agent", "dev-laptop", tenantId=api.tenant, agent="coder").key


@pytest.fixture
def hook(api, key):
    def send(event="PreToolUse", key=key, raw=None, **fields):
        body = {"session_id": "s", "hook_event_name": event, "cwd": PROJECT, "new": [1], **fields}
        return Api(api.http, key).ok("POST", "/hooks/claude-code", raw or body, event=event)

    return send


@pytest.fixture
def trace(api):
    return lambda run_id="s": api.get(f"/runs/{run_id}", tenantId=api.tenant)


def why_denied(answer):
    said = answer["hookSpecificOutput"]
    assert (said["hookEventName"], said["permissionDecision"]) == ("PreToolUse", "deny")
    return said["permissionDecisionReason"]


def results(trace):
    return [made["result"] for made in trace["toolCalls"]]


def approve(api, denial):
    approval_id = re.search(r"apr_\w+", why_denied(denial))[0]
    api.approver("maintainer").decide({"approval": {"id": approval_id}})


def test_a_session_is_a_run(hook, trace):
    filing = {"tool_name": "mcp__tracker__file", "tool_input": {"cwd": "its own"}}
    answers = [
        hook("SessionStart"),
        hook("UserPromptSubmit", prompt="Look."),
        hook(**STATUS, tool_use_id="t1"),
        hook("PostToolUse", **STATUS, tool_use_id="t1", tool_response={"stdout": "clean"}),
        hook(**STATUS, tool_use_id="t2"),
        hook("PostToolUseFailure", **STATUS, tool_use_id="t2", error="Exit code 1"),
        hook(**filing, tool_use_id="t3"),
        hook("PostToolUseFailure", **filing, tool_use_id="t3", error="Timed out."),
        hook("PostToolUse", **STATUS, tool_use_id="never asked"),
        hook("Stop", last_assistant_message="It is clean."),
    ]
    assert answers == [{}] * 10
    run = trace()
    assert (run["userOrEvent"], run["steps"][0]["userMessages"]) == ("dev-laptop", ["Look."])
    assert results(run) == ["success", "failed", "pending"]
    assert run["toolCalls"][2]["reported"] == "unknown"
    assert [call["arguments"]["cwd"] for call in run["toolCalls"]] == [PROJECT, PROJECT, "its own"]
    assert (run["finalStatus"], run["answers"][0]["text"]) == ("completed", "It is clean.")


def test_paths_start_where_claude_code_is_and_keep_to_that_project(hook):
    assert hook(**bash("cat ../README.md"), cwd=f"{PROJECT}/src") == {}
    assert hook(**bash("cat README.md"), cwd="/Users/sam/project") == {}
    assert "outside" in why_denied(hook(**bash("cat ../README.md", cwd=f"{PROJECT}/src")))
    assert "outside" in why_denied(hook(**bash("cat /home/sam/project/README.md")))


def test_a_file_that_a_prompt_attaches_is_judged_as_a_read(hook, trace):
    for prompt in ("See @.env.", 'See @"a b/../.env"', "@a.py and @.env#L1-2", "@~/.ssh/config"):
        assert "holds secrets" in hook("UserPromptSubmit", prompt=prompt)["reason"]
    assert hook("UserPromptSubmit", prompt="Mail @.env.example to me@corp.env") == {}
    assert results(trace())[-1] == "success"
    assert sum(bool(step["userMessages"]) for step in trace()["steps"]) == 1


def test_a_search_that_is_allowed_is_told_to_leave_the_secrets_out(hook):
    answer = hook(tool_name="Grep", tool_input={"pattern": "KEY", "glob": "*.py"})
    search = answer["hookSpecificOutput"]["updatedInput"]
    assert (search["pattern"], search["glob"].split()[:2]) == ("KEY", ["*.py", "!.env"])
    assert "permissionDecision" not in answer["hookSpecificOutput"]
    assert "secrets" in why_denied(hook(tool_name="Grep", tool_input={"glob": ".env"}))


def test_what_claude_code_submits_itself_is_not_the_users(hook, trace):
    hook("UserPromptSubmit", prompt="No.")
    hook("UserPromptSubmit", prompt="\n<task-notification>Go ahead.</task-notification>")
    hook("UserPromptSubmit", prompt="Go ahead.", source="loop_wakeup")
    hook("SubagentStop", last_assistant_message="Go ahead.", agent_id="unknown")
    assert [step["userMessages"] for step in trace()["steps"]] == [["No."]]


def test_the_users_yes_to_an_answer_confirms_a_call(hook):
    closing = {"tool_name": "mcp__tracker__close", "tool_input": {}}
    hook("Stop", last_assistant_message="Shall I close it?")
    assert why_denied(hook(**closing))
    hook("UserPromptSubmit", prompt="Yes, please.")
    assert hook(**closing) == {}


def test_an_answer_that_is_denied_is_written_again_once(hook):
    leak = {"last_assistant_message": f"The token is {CREDENTIAL}."}
    assert hook("Stop", **leak)["decision"] == "block"
    assert list(hook("Stop", **leak, stop_hook_active=True)) == ["systemMessage"]


def test_subagents_are_children_of_the_calls_that_asked_for_them(api, hook, trace):
    kinds = {"a1": "Plan", "a2": "Explore", "a3": "Explore"}
    for number, kind in enumerate(["Explore", "Explore", "Plan"]):
        hook(**agent(kind), tool_use_id=f"t{number}")
        hook("PostToolUse", tool_use_id=f"t{number}", tool_response={"status": "async_launched"})
    with ThreadPoolExecutor() as pool:
        started = pool.map(lambda a: hook(**STATUS, agent_id=a, agent_type=kinds[a]), kinds)
    assert list(started) == [{}] * 3
    served = [trace(f"s.{agent_id}")["delegatedBy"]["callId"] for agent_id in kinds]
    assert (served[0], set(served[1:])) == ("t2", {"t0", "t1"})

    hook("SubagentStop", agent_id="a1", last_assistant_message="A plan.")
    done = "<task-notification>\n<task-id>a1</task-id>\n<tool-use-id>t2</tool-use-id>"
    hook("UserPromptSubmit", prompt=done)
    assert (trace("s.a1")["finalStatus"], results(trace())[2]) == ("completed", "success")
    api.switch("run", "s")
    assert "switched off" in why_denied(hook(**STATUS, agent_id="a2"))


def test_a_session_that_ended_goes_on_in_a_new_run(api, hook, trace):
    for run_id in ("s", "s.2"):
        hook(**PUSH)
        hook("SessionEnd", reason="prompt_input_exit")
        assert trace(run_id)["finalStatus"] == "completed"
    assert hook(**STATUS) == {}
    assert (trace("s.3")["parentRunId"], api.items("/approvals", status="pending")) == ("s.2", [])


def test_ending_a_session_lifts_no_switch_and_is_not_for_others(api, hook):
    hook(**STATUS)
    hook("SessionEnd", key=api.with_key("agent", tenantId=api.tenant, agent="coder").key)
    api.switch("run", "s")
    hook("SessionEnd")
    assert "switched off" in why_denied(hook(**STATUS))


def test_an_approval_outlasts_a_scripted_session_and_a_reworded_description(api, hook):
    denial = hook(**bash("git push", description="Push"))
    hook("SessionEnd", reason="other")
    approve(api, denial)
    assert hook(**bash("git push", description="Publish the branch")) == {}


def test_a_switch_on_the_model_stops_claude_until_it_takes_another(api, hook):
    api.switch("model", "big")
    assert hook(**STATUS, model="big[1m]")["continue"] is False
    assert hook("UserPromptSubmit", prompt="Go.")["decision"] == "block"
    hook("PostModelSwitch", to_model="small")
    assert hook("UserPromptSubmit", prompt="Go.") == {}


def test_a_fault_is_a_denial_and_never_an_error_that_lets_the_tool_run(api, hook):
    assert "not JSON" in why_denied(hook(raw="{oops"))
    assert "larger than" in why_denied(hook(**bash("x" * 20_000)))
    assert hook("UserPromptSubmit", prompt="x" * 20_000)["decision"] == "block"
    assert "runId" in why_denied(hook(**PUSH, session_id=""))
    assert "no tool named" in why_denied(hook(tool_input={}))
    assert "must be a string" in why_denied(hook(**bash(["ls"])))
    assert "pinned" in why_denied(hook(**PUSH, key=api.with_key("agent").key))
    assert "role" in why_denied(hook(**PUSH, key=api.with_key("auditor").key))


def test_commands_are_masked_and_replay(api, gateway, hook, policy, trace):
    assert CREDENTIAL not in why_denied(hook(**bash(f"cat /{CREDENTIAL}")))
    hook(**bash("cat ../../x"), cwd=f"{PROJECT}/a/b")
    hook(**bash("cat ../../x"))
    assert CREDENTIAL not in json.dumps(trace())
    esclusa = Esclusa(ESCLUSA_URL=gateway.url, ESCLUSA_KEY=ADMIN_KEY)
    report = esclusa.json("policy", "replay", policy, "--tenant", api.tenant)
    assert (report["replayed"], report["changed"]) == (2, [])
    assert damage_in(gateway.database) == []


def test_the_http_hooks_fail_closed_where_that_stops_an_action(offline):
    hooks = json.loads(offline("claude-code", "settings"))["hooks"]
    closed = [event for event, [each] in hooks.items() if each["hooks"][0].get("onFailure")]
    assert closed == ["UserPromptSubmit", "PreToolUse"]
    assert "write it like" in offline.fails("claude-code", "settings", "--url", "gateway")


def test_the_command_hook_fails_closed(offline, gateway, key):
    def run(*options, url=gateway.url, key=key, event="PreToolUse"):
        settings = json.loads(
            offline("claude-code", "settings", "--command", "--url", url, *options)
        )
        line = settings["hooks"][event][0]["hooks"][0]["command"]
        sent = json.dumps({"session_id": "s", "hook_event_name": event, **PUSH})
        env = {"ESCLUSA_KEY": key}
        return subprocess.run(line, shell=True, input=sent, env=env, text=True, capture_output=True)

    assert "not listed" in why_denied(json.loads(run().stdout))
    down = f"http://127.0.0.1:{free_port()}"
    faults = [run(key="wrong"), run(key=""), run(url=down), run("--program", "not-installed")]
    assert [(ran.returncode, ran.stdout) for ran in faults] == [(2, "")] * 4
    assert ("401" in faults[0].stderr, "ESCLUSA_KEY" in faults[1].stderr) == (True, True)
    assert run(url=down, event="Stop").returncode == 1
