"""The answer to a search, as the caller wants it."""

from pydantic import ValidationError

from esclusa.errors import Denied, EsclusaError, Unreachable
from esclusa.replies import Check, Findings, Memory, Passage
from esclusa.shapes import Json


def passages_in(answer: Json) -> list[Passage]:
    """A run that was stopped, or has spent its budget, must not think that nothing matches."""
    try:
        found = Findings.model_validate(answer)
    except ValidationError:
        raise Unreachable("The answer was no search result.") from None
    if found.passages or found.decision != "deny":
        return found.passages
    stop = Check(boundary="retrieval", subject="search", decision="deny", reasons=found.reasons)
    if stop.objections:
        raise Denied(stop)
    for check in found.checks:
        if check.has("budget_exceeded", "policy_error"):
            raise Denied(check)
    return []


def as_memories(passages: list[Passage]) -> list[Memory]:
    try:
        return [Memory(**each.metadata | dict(each)) for each in passages]
    except ValidationError:
        raise EsclusaError("memory/* holds documents. Set `memory: {keep: true}`.") from None
