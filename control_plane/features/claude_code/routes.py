"""Claude Code's HTTP hooks, as steps of a run. A session is a run, and the key's name its user."""

import json

from fastapi import APIRouter, Depends, Request
from pydantic import ConfigDict

from control_plane.decide.evaluate import Evaluator
from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain.decisions import Evaluation
from control_plane.domain.errors import Forbidden, Refusal
from control_plane.domain.model import Json, JsonObject, Written
from control_plane.domain.text import Text
from control_plane.web import bodies
from control_plane.web.access import Services, bearer, evaluating_caller

router = APIRouter(tags=["Decisions"], dependencies=[Depends(bearer)])

_NO_OBJECTION: JsonObject = {}
_NOT_THE_USERS = "<task-notification>"
"""Claude Code submits a subagent's output as a prompt. It must not pass for the user's yes."""


class ClaudeCodeEvent(Written):
    """New fields keep arriving, so those not listed here are ignored."""

    model_config = ConfigDict(extra="ignore", alias_generator=None)

    session_id: Text
    hook_event_name: Text
    cwd: Text | None = None
    prompt: Text = ""
    last_assistant_message: Text | None = None
    tool_name: Text = ""
    tool_use_id: Text | None = None
    tool_input: Json = None
    tool_response: Json = None
    error: Json = None


_EXAMPLE = {
    "session_id": "3f2a",
    "hook_event_name": "PreToolUse",
    "tool_name": "Bash",
    "tool_use_id": "toolu_01",
    "tool_input": {"command": "git status"},
}


@router.post("/hooks/claude-code", openapi_extra=bodies.documented(ClaudeCodeEvent, one=_EXAMPLE))
async def claude_code_hook(request: Request, gateway: Services) -> JsonObject:
    """`{}` is no objection. Claude Code can take an error for consent, so a fault is a denial."""
    caller = await evaluating_caller(request)
    name = "PreToolUse"  # until the body says otherwise, assume that a tool is about to run
    try:
        caller.require("agent")
        if not (caller.tenant_id and caller.agent):
            raise Forbidden("This hook needs a key that is pinned to a tenant and an agent.")
        body = await bodies.read(request, ClaudeCodeEvent)
        name = body.value.hook_event_name
        if (step := _step(body.value, caller.name)) is None:
            return _NO_OBJECTION
        reply = await gateway[Evaluator].evaluate(caller, json.dumps(step).encode())
    except Refusal as refusal:
        return _objection(name, mask_text(f"Esclusa could not judge this. {refusal}"))
    return _NO_OBJECTION if reply.decision == "allow" else _objection(name, _explain(reply))


def _step(event: ClaudeCodeEvent, user: str) -> JsonObject | None:
    result = {"callId": event.tool_use_id, "status": "success", "output": event.tool_response}
    call = {"callId": event.tool_use_id, "name": event.tool_name, "arguments": event.tool_input}
    sections: dict[str, JsonObject] = {
        "UserPromptSubmit": {"userMessages": [event.prompt]},
        "PreToolUse": {"toolCalls": [call]},
        "PostToolUse": {"toolResults": [result]},
        # A command that fails may have done half of its work.
        "PostToolUseFailure": {
            "toolResults": [result | {"status": "unknown", "output": event.error}]
        },
    }
    if event.last_assistant_message:
        said = {"role": "assistant", "content": event.last_assistant_message}
        sections["Stop"] = {"messages": [said]}
    if event.hook_event_name not in sections or event.prompt.startswith(_NOT_THE_USERS):
        return None
    run = {
        "runId": event.session_id,
        "userOrEvent": user,
        "goal": event.cwd and f"Work in {event.cwd}",
    }
    return run | sections[event.hook_event_name]


def _explain(reply: Evaluation) -> str:
    reasons = [*reply.reasons, *(reason for check in reply.checks for reason in check.reasons)]
    said = list(dict.fromkeys(reason.message for reason in reasons if reason.effect != "flag"))
    said += [f"The approval is {check.approval.id}." for check in reply.checks if check.approval]
    return " ".join(said)


def _objection(event: str, reason: str) -> JsonObject:
    if event == "UserPromptSubmit":
        return {"decision": "block", "reason": reason}
    if event != "PreToolUse":
        return _NO_OBJECTION  # the tool has run, and a block would not hide its output
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event, **decision}}
