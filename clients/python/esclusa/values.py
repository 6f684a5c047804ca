"""Python values as JSON. Writing one down must never use it up."""

import json
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from pydantic_core import to_jsonable_python

from esclusa.errors import EsclusaError
from esclusa.shapes import Json


def exactly(value: Any) -> Json:
    """With no fallback: a rule must judge the value that the tool will get, not a stand-in."""
    if isinstance(value, str):
        return value
    if _holds_iterator(value):
        raise EsclusaError("An iterator or open file would be used up by the check. Pass a list.")
    try:
        return to_jsonable_python(value, inf_nan_mode="constants")
    except ValueError as error:
        raise EsclusaError(f"Only what JSON can hold can be checked. {error}") from None


def roughly(output: Any) -> Json:
    """For a tool's output, whose result must be reported whatever it is."""
    with suppress(Exception):  # writing a value runs its own code, which may raise anything
        if _holds_iterator(output):
            return "[this output holds an iterator, which was left unread]"
        written = to_jsonable_python(output, fallback=str, bytes_mode="base64")
        return json.loads(json.dumps(written), parse_constant=str)  # NaN, which JSON lacks, as text
    return "[this output cannot be written as JSON]"


def as_number(value: Any) -> Any:
    """Scores often come as NumPy's scalars, or as exact numbers, which JSON would make text of."""
    if isinstance(value, Decimal | Fraction):
        return float(value)
    return value.item() if hasattr(value, "item") else value


def camel_fields(values: Any) -> Json:
    """What is no mapping is sent as it is, for the gateway to refuse by its field's name."""
    if not isinstance(values, Mapping):
        return exactly(values)
    return {to_camel(name): exactly(value) for name, value in values.items() if value is not None}


def _holds_iterator(value: Any) -> bool:
    pending, seen = [value], set()
    while pending:
        if isinstance(item := pending.pop(), Iterator):
            return True
        if id(item) not in seen:
            seen.add(id(item))
            pending += _parts(item)
    return False


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple | set | frozenset | deque):
        return list(value)
    if isinstance(value, BaseModel):
        return [*vars(value).values(), value.model_extra]
    if is_dataclass(value):
        return [getattr(value, field.name, None) for field in fields(value)]
    return []


def structured(value: Any) -> Any:
    """Frameworks pass objects around as JSON text, in which a rule could read no field."""
    with suppress(TypeError, ValueError, RecursionError):
        if isinstance(parsed := json.loads(value), dict | list):
            return parsed
    return value
