"""Claude Code's hooks."""

from fastapi import APIRouter, Depends, Request

from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain.errors import Refusal
from control_plane.domain.model import JsonObject
from control_plane.features.claude_code.answers import objection
from control_plane.features.claude_code.model import ClaudeCodeEvent
from control_plane.features.claude_code.service import Hooks
from control_plane.web import bodies
from control_plane.web.access import Services, bearer, evaluating_caller

router = APIRouter(tags=["Decisions"], dependencies=[Depends(bearer)])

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
    name = None
    try:
        event = (await bodies.read(request, ClaudeCodeEvent)).value
        name = event.hook_event_name
        return await gateway[Hooks].answer(caller, event)
    except Refusal as refusal:
        reason = mask_text(f"Esclusa could not judge this. {refusal}")
    # The address names the event too, for a body that cannot be read. A tool is the safe guess.
    return objection(name or request.query_params.get("event", "PreToolUse"), reason)
