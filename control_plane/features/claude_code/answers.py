"""The answers that Claude Code understands."""

from control_plane.domain.decisions import HELD_BACK, Evaluation
from control_plane.domain.model import JsonObject
from control_plane.features.claude_code.model import ClaudeCodeEvent

NO_OBJECTION: JsonObject = {}
_MOST_REASONS = 5


def answer_to(event: ClaudeCodeEvent, reply: Evaluation) -> JsonObject:
    if reply.decision == "allow":
        return NO_OBJECTION
    reason = _explain(reply)
    answer = objection(event.hook_event_name, reason)
    if answer and any(fault.code in ("kill_switch", "run_closed") for fault in reply.reasons):
        return answer | {"continue": False, "stopReason": reason}
    # A blocked `Stop` makes Claude answer again. Once is enough, and no rewording gets approval.
    may_retry = reply.decision == "deny" and not (event.stop_hook_active or reply.reasons)
    if event.hook_event_name in ("Stop", "SubagentStop") and may_retry:
        return {"decision": "block", "reason": reason}
    return answer


def objection(event: str, reason: str) -> JsonObject:
    if event == "UserPromptSubmit":
        return {"decision": "block", "reason": reason}
    if event in ("Stop", "SubagentStop"):
        return {"systemMessage": f"Esclusa did not allow this answer. {reason}"}
    if event != "PreToolUse":
        return NO_OBJECTION  # it has happened, and a block would not undo it
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event, **decision}}


def narrowed(event: ClaudeCodeEvent, data: JsonObject) -> JsonObject:
    """Grep reads hidden files, and no rule can see which. So it is told what to leave out."""
    skips, search = data.get("grep_skips"), event.tool_input
    if not (event.tool_name == "Grep" and isinstance(search, dict) and isinstance(skips, list)):
        return NO_OBJECTION
    globs = [str(search.get("glob") or ""), *(f"!{name}" for name in skips)]  # the last one wins
    changed = search | {"glob": " ".join(globs).strip()}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": changed}}


def _explain(reply: Evaluation) -> str:
    causes = (r.message for r in reply.all_reasons if r.effect != "flag" and r.code != HELD_BACK)
    waits = (
        f"The approval is {check.approval.id}. Once it is granted, send the same again."
        for check in reply.checks
        if check.approval and check.decision == "escalate"
    )
    return " ".join([*list(dict.fromkeys(causes))[:_MOST_REASONS], *waits])
