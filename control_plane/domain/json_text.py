"""JSON, read so that what a lenient parser would paper over can still be seen and refused."""

import json
import math
from collections import Counter
from typing import Any

from control_plane.domain.model import Json
from control_plane.domain.text import clip

_LONGEST_INTEGER = 308  # digits; a longer one is past what any tool's float could hold


class RepeatedKeys(dict[str, Json]):
    """An object that named a key twice. Parsers disagree on which value wins."""

    def __init__(self, pairs: list[tuple[str, Json]]) -> None:
        super().__init__(pairs)
        self._pairs = pairs
        self.repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]

    def items(self) -> Any:
        """Every pair, so that both values are written down, and both are masked."""
        return self._pairs


class TooDeep(ValueError):
    def __init__(self, max_depth: int) -> None:
        super().__init__(f"it is nested more than {max_depth} levels deep")


def parse(text: str, max_depth: int) -> Json:
    """Raises `ValueError`."""
    try:
        value = json.loads(text, object_pairs_hook=_object, parse_int=_integer)
    except RecursionError:
        raise TooDeep(max_depth) from None
    if text.count("{") + text.count("[") > max_depth and deeper_than(value, max_depth):
        raise TooDeep(max_depth)
    return value


def parse_at(text: str, start: int) -> tuple[Json, int]:
    """The value that starts there, and where it ends. Raises as `json` does."""
    return json.JSONDecoder(object_pairs_hook=_object, parse_int=_integer).raw_decode(text, start)


def flaw(value: Json, path: str) -> str | None:
    """What keeps a parsed value from meaning the same thing to every reader."""
    if isinstance(value, RepeatedKeys):
        return f"{path} has the key {clip(ascii(value.repeated))} more than once"
    if isinstance(value, float) and not math.isfinite(value):
        return f"{path} is not a finite number"
    if isinstance(value, str) and not value.isascii() and _has_half_a_character(value):
        return f"{path} holds half of a Unicode character"
    if isinstance(value, dict):
        found = (flaw(key, path) or flaw(item, f"{path}.{key}") for key, item in value.items())
    elif isinstance(value, list):
        found = (flaw(item, f"{path}[{index}]") for index, item in enumerate(value))
    else:
        return None
    return next(filter(None, found), None)


def opened(value: Json, max_depth: int) -> Json:
    """What a string holds, if it holds sound JSON. Anything else, as it is."""
    if not isinstance(value, str):
        return value
    try:
        inner = parse(value, max_depth)
    except ValueError:
        return value
    return value if flaw(inner, "") else inner


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    plain = dict(pairs)
    return plain if len(plain) == len(pairs) else RepeatedKeys(pairs)


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) <= _LONGEST_INTEGER else math.inf


def deeper_than(value: Json, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = (item for _, item in value.items()) if isinstance(value, dict) else value
    return depth == 0 or any(deeper_than(child, depth - 1) for child in children)


def _has_half_a_character(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False
