"""Reports of what has happened. One bad value must cost neither its neighbours nor later steps."""

import json
import logging
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

from esclusa.values import exactly, roughly

_COST_PLACES = 30
_TOKEN_DIGITS = 18
_UNRECORDED = "[This message could not be recorded.]"
"""Takes a refused message's turn, or else an earlier yes would still be the user's last word."""

log = logging.getLogger("esclusa")


@dataclass(frozen=True)
class Observation:
    """Its sections are plain JSON, so that sending it can fail only at the gateway."""

    sections: dict[str, Any]
    transmission: str = field(default_factory=lambda: uuid.uuid4().hex)

    def parts(self) -> list["Observation"]:
        """What may still be accepted when the whole was refused.

        Their transmissions follow from this one's, so two threads cannot record a part twice.
        """
        parts: list[dict[str, Any]] = []
        match self.sections:
            case {"userMessages": [_, _, *_] as messages}:
                half = len(messages) // 2
                parts = [{"userMessages": messages[:half]}, {"userMessages": messages[half:]}]
            case {"userMessages": [text]} if text != _UNRECORDED:
                parts = [{"userMessages": [_UNRECORDED]}]
            case {"messages": [message]} if message["content"] != _UNRECORDED:
                parts = [{"messages": [message | {"content": _UNRECORDED}]}]
            case {"usage": usage} if len(usage) > 1:
                parts = [{"usage": {name: amount}} for name, amount in usage.items()]
            case {"toolResults": [{"output": _, **bare}]}:
                parts = [{"toolResults": [bare]}]
        return [Observation(part, f"{self.transmission}-{n}") for n, part in enumerate(parts)]


def of_messages(messages: Iterable[object]) -> Observation:
    written = (_written("message", message, _text) for message in messages)
    return Observation({"userMessages": [text for each in written for text in each.values()]})


def of_assistant_message(text: object) -> Observation:
    content = _written("content", text, _text)
    return Observation({"messages": [{"role": "assistant", **content}] if content else []})


def of_usage(tokens: object, cost_usd: object) -> Observation:
    usage = _written("tokens", tokens, _count) | _written("costUsd", cost_usd, _cost)
    return Observation({"usage": usage})


def of_result(call_id: object, status: object, output: object) -> Observation:
    result = _written("callId", call_id, exactly) | _written("status", status, exactly)
    return Observation({"toolResults": [result | {"output": roughly(output)}]})


def _written(name: str, value: object, write: Callable[[Any], Any]) -> dict[str, Any]:
    """The field as JSON, or no field."""
    try:
        return {} if value is None else {name: json.loads(json.dumps(write(value)))}
    except Exception as error:  # writing a value runs its own code, which may raise anything
        log.warning("A report's %s was left out (%s).", name, type(error).__name__)
        return {}


def _text(message: object) -> str:
    if not isinstance(message, str):
        raise TypeError("not text")
    return message


def _count(tokens: object) -> int:
    number = Decimal(str(tokens))
    if number != number.to_integral_value() or number.adjusted() > _TOKEN_DIGITS:
        raise ValueError("not a count")
    return int(number)


def _cost(cost: object) -> str:
    """A price that was divided can have more places than the gateway keeps."""
    number = Decimal(str(float(cost) if isinstance(cost, Fraction) else cost))
    too_fine = int(number.as_tuple().exponent) < -_COST_PLACES
    return f"{number:.{_COST_PLACES}f}" if too_fine else str(number)
