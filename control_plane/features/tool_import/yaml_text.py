"""Writes JSON values as YAML in which no text can be taken for anything but text."""

import json
import re
from collections.abc import Iterator

from control_plane.domain.model import Json, JsonObject

_PLAIN = re.compile(r"[A-Za-z_$][A-Za-z0-9_$./-]*")
_KEYWORDS = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")  # YAML 1.1's too
_WIDEST_INLINE = 72


def block(mapping: JsonObject) -> Iterator[str]:
    for key, value in mapping.items():
        if _fits_on_a_line(value):
            yield f"{inline(key)}: {inline(value)}"
        else:
            yield f"{inline(key)}:"
            yield from (f"  {line}" for line in _lines(value))


def lines_of(value: Json) -> list[str]:
    return [inline(value)] if _fits_on_a_line(value) else list(_lines(value))


def inline(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    return "".join(map(_spelled_out, json.dumps(value, ensure_ascii=False)))


def _fits_on_a_line(value: Json) -> bool:
    return not isinstance(value, dict | list) or len(inline(value)) <= _WIDEST_INLINE


def _lines(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from block(value)
        return
    for item in value:
        first, *rest = lines_of(item)
        yield f"- {first}"
        yield from (f"  {line}" for line in rest)


def _spelled_out(character: str) -> str:
    return character if character.isprintable() else character.encode("unicode_escape").decode()
