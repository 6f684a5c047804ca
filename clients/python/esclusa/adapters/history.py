"""Which of the messages that an agent is started with are new to the gateway."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from esclusa.shapes import JsonObject
from esclusa.values import structured

_MASK = re.compile(r"\[masked:[\w:-]+\]")


class Said(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


def last_exchange(newest_first: Iterable[Said | None]) -> list[Said]:
    """The user's closing messages, after the one that they answer. `None` is a call or result."""
    exchange: list[Said] = []
    for message in newest_first:
        if message and (message.role == "user" or (exchange and message.text.strip())):
            exchange.append(message)
        if not message or message.role != "user":
            break
    return exchange[::-1]


def recorded_in(trace: JsonObject) -> list[Said]:
    answers = {a["step"]: a["text"] for a in trace["answers"] if a["decision"] == "allow"}
    recorded: list[Said] = []
    for step in trace["steps"]:
        recorded += [Said(said["role"], said["content"]) for said in step.get("messages", ())]
        if step["step"] in answers:
            recorded.append(Said("assistant", answers[step["step"]]))
    return recorded


def unrecorded(exchange: list[Said], recorded: Sequence[Said]) -> list[Said]:
    """What is left of the exchange, past the part with which the record ends."""
    for overlap in range(min(len(exchange), len(recorded)), 0, -1):
        if all(map(_is_same, exchange, recorded[-overlap:])):
            return exchange[overlap:]
    return exchange


def _is_same(given: Said, recorded: Said) -> bool:
    """The record has its credentials masked, and a structured answer in a spelling of its own."""
    if given.role != recorded.role:
        return False
    if len(pieces := _MASK.split(recorded.text)) > 1:
        return given.text.startswith(pieces[0]) and given.text.endswith(pieces[-1])
    return bool(structured(given.text) == structured(recorded.text))
