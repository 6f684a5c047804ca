"""A write is not granted twice, and a `callId` names one call."""

from control_plane.core.decisions import Reason, denial
from control_plane.core.state import Call


def id_conflict(earlier: Call | None, action: str, idempotency_key: str | None) -> Reason | None:
    if earlier is None or (earlier.action, earlier.idempotency_key) == (action, idempotency_key):
        return None
    message = f"{earlier.call_id} already names another call in this run. Use a new callId."
    return denial("duplicates", "call_id_conflict", message)


def original(same_id: Call | None, same_claim: Call | None) -> Call | None:
    """The granted write that this one would repeat. Only a certain failure clears the way."""
    granted = (call for call in (same_id, same_claim) if call and call.allowed_at)
    return next((call for call in granted if call.result != "failed"), None)


def repeat_of(call: Call, action: str) -> Reason:
    if call.action != action:
        message = "This idempotencyKey already names a write with other arguments. Use a new key."
        return denial("duplicates", "idempotency_conflict", message)
    fate = "it succeeded" if call.result == "success" else "it may have taken effect"
    message = f"This write was already granted as {call.call_id}, and {fate}. Do not repeat it."
    return denial("duplicates", "duplicate_call", message)
