"""The answer to a search, as the caller wants it."""

import json
from collections import deque

from pydantic import ValidationError

from esclusa.errors import Denied, EsclusaError, Unreachable
from esclusa.replies import Check, Findings, Memory, Passage
from esclusa.shapes import Json, JsonObject
from esclusa.values import structured

LONGEST_QUERY = 4000
_CALLS_AT_ONCE = 64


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


class Shown:
    """The search tool's outputs that are yet to be reported.

    Their passages are evidence already. A copy in a call's result would take that tool's trust in
    place of its source's, and would outlast a deleted memory. So the result only names them.
    """

    def __init__(self) -> None:
        self._waiting: deque[list[JsonObject]] = deque(maxlen=_CALLS_AT_ONCE)

    def show(self, passages: list[Passage]) -> str:
        if not passages:
            return "Nothing was found. Try other words."
        self._waiting.append(shown := list(map(_for_a_model, passages)))
        return json.dumps(shown, ensure_ascii=False)

    def named(self, output: Json) -> Json:
        """Any other output is returned as it is."""
        if not self._waiting:
            return output
        try:
            self._waiting.remove(shown := structured(output))
        except Exception:  # comparing a value runs its own code, which may raise anything
            return output
        return {"sources": [each["source"] for each in shown]}


def _for_a_model(passage: Passage) -> JsonObject:
    data = passage.metadata.get("data") if passage.source.startswith("memory/") else None
    shown = {"source": passage.source, "content": passage.content}
    return shown if data is None else shown | {"data": data}
