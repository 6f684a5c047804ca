"""A write is not granted twice, and a `callId` names one open call."""

from collections.abc import Iterable

from control_plane.domain.decisions import Reason, denial
from control_plane.domain.state import Call, Claim, Run
from control_plane.domain.text import clip

_HOW_TO_ALLOW = (
    "If a run may repeat this call, set `repeatable: true` on the tool in esclusa.yaml, "
    "or list in its `undoneBy` the tools after which it may."
)


def id_conflict(other: Call) -> Reason:
    message = f"{clip(other.call_id)} names another call that has no result yet. Use a new callId."
    return denial("duplicates", "call_id_conflict", message)


def original(resent: Call | None, holder: Claim | None) -> Claim | None:
    """The granted write that this one would repeat. Only a certain failure clears the way."""
    if holder and resent and holder.run_id == resent.run_id and holder.seq > resent.seq:
        return holder  # that call was undone, and its write granted again
    if resent and resent.allowed_at and resent.result != "failed":
        return resent.as_claim
    return holder


def is_undone(write: Claim, run: Run, undone_by: Iterable[str]) -> bool:
    """A write that is still running, or was granted after the undoing call, still stands."""
    undos = run.undos or {}
    return write.result != "pending" and any(undos.get(name, 0) > write.seq for name in undone_by)


def repeat_of(write: Claim, action: str, by_arguments: bool) -> Reason:
    """No setting lets a write through that repeats a `callId` or an `idempotencyKey`."""
    if write.action != action:
        message = "This idempotencyKey already names a write with other arguments. Use a new key."
        return denial("duplicates", "idempotency_conflict", message)
    fate = "it succeeded" if write.result == "success" else "it may have taken effect"
    granted = f"This write was already granted as {clip(write.call_id)}"
    reason = denial("duplicates", "duplicate_call", f"{granted}, and {fate}. Do not repeat it.")
    return reason.model_copy(update={"hint": _HOW_TO_ALLOW}) if by_arguments else reason
