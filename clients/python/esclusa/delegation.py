"""Finds a call's child again, from any process, with nothing saved but the call itself."""

import hashlib
import json

from esclusa.replies import Check
from esclusa.shapes import Json


def child_id(*origin: Json) -> str:
    return f"run_{hashlib.sha256(json.dumps(origin, sort_keys=True).encode()).hexdigest()[:32]}"


def is_resumed(denial: Check, run_id: str) -> bool:
    """Whether this very delegation was granted before, and its child has not ended.

    Going on grants nothing again: the child is the same run, which repeats no write of its own.
    """
    original = denial.original
    return bool(
        denial.delegates_to
        and denial.has("duplicate_call")
        and original
        and (original.run_id, original.call_id, original.result)
        == (run_id, denial.call_id, "pending")
    )
