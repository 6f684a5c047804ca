"""A tool call's arguments, exactly as the model wrote them. Nothing is coerced or repaired."""

from decimal import Decimal

from control_plane.domain import json_text
from control_plane.domain.manifest import Tool
from control_plane.domain.model import Json, JsonObject


class BadArguments(ValueError):
    pass


def read_arguments(sent: Json, max_depth: int) -> JsonObject:
    if sent is None or (isinstance(sent, str) and not sent.strip()):
        return {}  # how providers write a call that has no arguments
    try:
        arguments = json_text.parse(sent, max_depth) if isinstance(sent, str) else sent
    except ValueError as error:
        raise BadArguments(f"arguments is not usable JSON ({error})") from None
    if not isinstance(arguments, dict):
        raise BadArguments("arguments is not a JSON object")
    if flaw := json_text.flaw(arguments, "arguments"):
        raise BadArguments(flaw)
    return arguments


def amounts_spent(tool: Tool, arguments: JsonObject) -> dict[str, Decimal]:
    amounts = {"toolCalls": Decimal(1)}
    if tool.has_effects:
        amounts["writes"] = Decimal(1)
    for counter, name in tool.spends.items():
        amount = arguments.get(name)
        if isinstance(amount, bool) or not isinstance(amount, int | float) or amount < 0:
            raise BadArguments(f"{name} counts towards a budget, so it must be a number, 0 or more")
        amounts[counter] = Decimal(repr(amount))
    return amounts
