"""Unquoted YAML values, by the 1.2 core schema: `no`, `on` and dates are text."""

import math
import re

from control_plane.domain.model import Json
from control_plane.domain.text import clip

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_PADDED = re.compile(r"[-+]?0[0-9]+")
_INTEGER = re.compile(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_LONGEST_INTEGER = 300


def unquoted(text: str) -> Json:
    """Raises `ValueError` for what JSON cannot hold, and for what has two readings."""
    if text in _WORDS:
        return _WORDS[text]
    if _PADDED.fullmatch(text):
        raise ValueError(f"{clip(text)} would lose its leading zero. Quote it, or drop the zero.")
    if _INTEGER.fullmatch(text) and len(text) <= _LONGEST_INTEGER:
        return int(text, 0)
    if _FLOAT.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    if _FLOAT.fullmatch(text) or _NOT_FINITE.fullmatch(text):
        raise ValueError(f"{clip(text)} is not a finite number. If it is text, put it in quotes.")
    return text


def quoted(text: str) -> str:
    """Joins the surrogate pairs that pasted JSON uses for an emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
