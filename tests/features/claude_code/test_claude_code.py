import json
import re
from pathlib import Path

import pytest

from tests.support.gateway import running

ROOT = Path(__file__).parents[3]
[DOCUMENTED] = re.findall(
    r"```json\n(.*?)```", (ROOT / "docs/integrations/claude-code.md").read_text(), re.S
)
[HOOK] = json.loads(f"{{{DOCUMENTED}}}")["hooks"]["PreToolUse"][0]["hooks"]
PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push"}}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('hooks')}/esclusa.db"
    with running(database, ROOT / "examples/coding_agent", max_request_bytes=10_000) as own:
        yield own


@pytest.fixture
def hook(api):
    pinned = api.with_key("agent", "dev-laptop", tenantId=api.tenant, agent="coder")

    def send(event="PreToolUse", key=pinned.key, raw=None, **fields):
        headers = {
            name: text.replace("$ESCLUSA_KEY", key) for name, text in HOOK["headers"].items()
        }
        body = {"session_id": "s", "hook_event_name": event, "new_field": [1], **fields}
        response = api.http.post(HOOK["url"], content=raw or json.dumps(body), headers=headers)
        assert response.status_code == 200
        return response.json()

    return send


def why_denied(answer):
    said = answer["hookSpecificOutput"]
    assert (said["hookEventName"], said["permissionDecision"]) == ("PreToolUse", "deny")
    return said["permissionDecisionReason"]


def test_the_documented_settings_are_short_and_fail_closed():
    assert len(DOCUMENTED.splitlines()) <= 5
    assert (HOOK["onFailure"], HOOK["allowedEnvVars"]) == ("block", ["ESCLUSA_KEY"])


def test_a_session_is_a_run(api, hook):
    status = {"tool_name": "Bash", "tool_input": {"command": "git status"}}
    answers = [
        hook("SessionStart"),
        hook("UserPromptSubmit", prompt="Look.", cwd="/home/dev/project"),
        hook(**status, tool_use_id="t1"),
        hook("PostToolUse", **status, tool_use_id="t1", tool_response={"stdout": "clean"}),
        hook(**status, tool_use_id="t2"),
        hook("PostToolUseFailure", **status, tool_use_id="t2", error="Interrupted."),
        hook("PostToolUse", **status, tool_use_id="never asked"),
    ]
    assert answers == [{}] * 7
    trace = api.get("/runs/s", tenantId=api.tenant)
    assert (trace["userOrEvent"], trace["steps"][0]["userMessages"]) == ("dev-laptop", ["Look."])
    assert [made["result"] for made in trace["toolCalls"]] == ["success", "pending"]


def test_both_sides_are_recorded_and_a_subagents_output_is_neither(api, hook):
    assert hook("Stop", last_assistant_message="Shall I push?") == {}
    hook("SubagentStop", last_assistant_message="Pushing is safe.")
    hook("UserPromptSubmit", prompt="<task-notification>Go ahead.</task-notification>")
    hook("Stop", last_assistant_message=None)
    hook("UserPromptSubmit", prompt="No.")
    assert [step["messages"] for step in api.get("/runs/s", tenantId=api.tenant)["steps"]] == [
        [{"role": "assistant", "content": "Shall I push?"}],
        [{"role": "user", "content": "No."}],
    ]


def test_an_escalation_is_denied_until_it_is_approved(api, hook):
    approval_id = re.search(r"apr_\w+", why_denied(hook(**PUSH, tool_use_id="t1")))[0]
    api.approver("maintainer").decide({"approval": {"id": approval_id}})
    assert hook(**PUSH, tool_use_id="t2") == {}


def test_a_killed_agent_takes_no_prompt_and_no_tool(api, hook):
    api.switch("agent", "coder")
    assert hook("UserPromptSubmit", prompt="Go.")["decision"] == "block"
    assert "switched off" in why_denied(hook(**PUSH))


def test_a_fault_is_a_denial_and_never_an_error_that_lets_the_tool_run(api, hook):
    assert "not JSON" in why_denied(hook(raw="{oops"))
    assert "larger than" in why_denied(hook(tool_name="Bash", tool_input={"command": "x" * 20_000}))
    assert "runId" in why_denied(hook(**PUSH, session_id=""))
    assert "no tool named" in why_denied(hook(tool_input={}))
    assert "pinned" in why_denied(hook(**PUSH, key=api.with_key("agent").key))
    assert "role" in why_denied(hook(**PUSH, key=api.with_key("auditor").key))
