"""Text that comes from outside, and the small tools for quoting it back."""

import difflib
import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator, StringConstraints

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_PADDING = " \t\r\n\xa0\u2009\u200b\u200e\u200f\u202f\u2060\u3000\ufeff"


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which no database column takes, keeping every offset."""
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


_Storable = BeforeValidator(lambda value: storable(value) if isinstance(value, str) else value)

Text = Annotated[str, _Storable]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200), _Storable]
CallId = Annotated[str, StringConstraints(max_length=8192), _Storable]
"""Some providers put a signature in it."""

Why = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000), _Storable
]


def trimmed(text: str) -> str:
    """Less the spaces and unseen marks that a paste leaves around a name, if that leaves any."""
    return text.strip(_PADDING) or text


def clip(text: str, limit: int = 120) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def near_misses(word: str, known: Iterable[str]) -> list[str]:
    return difflib.get_close_matches(word[:200], sorted(set(known)), n=3)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no known word is close."""
    close = near_misses(word, known)
    return f" Did you mean {' or '.join(close)}?" if close else ""


def some_of(names: Iterable[str], limit: int = 10) -> str:
    listed = list(names)
    more = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return (", ".join(listed[:limit]) or "none") + more


ERASED = "[erased]"
