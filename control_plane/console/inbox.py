"""An approval, arranged for the person who must decide it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from control_plane.core.approvals import Approval, ApprovalDetail, Excerpt
from control_plane.core.errors import Refusal
from control_plane.core.keys import Key
from control_plane.core.model import Json
from control_plane.facts.quotes import Quotable
from control_plane.services.approvals import require_may_decide

_VALUES_TRACED = 100


@dataclass(frozen=True)
class Field:
    name: str
    value: Json
    found_in: list[Excerpt] | None
    """The evidence that holds the same text. `None` if it was not looked for."""


@dataclass(frozen=True)
class Card:
    approval: ApprovalDetail
    fields: list[Field]
    obstacle: str | None


def card_of(approval: ApprovalDetail, key: Key, now: datetime) -> Card:
    return Card(approval, list(_fields(approval)), obstacle(approval, key, now))


def obstacle(approval: Approval, key: Key, now: datetime) -> str | None:
    """Why this key cannot decide it, in the words that an attempt would get."""
    try:
        key.require("approver")
        require_may_decide(key, approval, now)
    except Refusal as refusal:
        return str(refusal)
    return None


def _fields(approval: ApprovalDetail) -> Iterator[Field]:
    if approval.boundary != "tool":
        yield from (Field(name, value, None) for name, value in approval.proposal.items())
        return
    evidence = [(excerpt, Quotable([excerpt.text])) for excerpt in approval.evidence]
    for nth, (name, value) in enumerate(_leaves(approval.proposal["arguments"], "")):
        text = value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
        telling = type(value) in (str, int, float) and text.strip() and nth < _VALUES_TRACED
        found = [excerpt for excerpt, held in evidence if held.holds(text)] if telling else None
        yield Field(name, value, found)


def _leaves(value: Json, path: str) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict) and value:
        for name, item in value.items():
            # Quoted, so that the name `a.b` cannot pass for the `b` inside `a`.
            step = f".{name}" if name.isidentifier() else f"[{json.dumps(name)}]"
            yield from _leaves(item, path + step)
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield path.removeprefix(".") or "arguments", value
