"""The words by which a text can be found, whatever their case and accents.

Parts that are written together, as in "A-17", "ann@example.com" or a script with no spaces, are
also kept two by two. So a search for "A-17" finds "orders/A-17", and not "a box of 17".
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex

from control_plane.detect.wording import SPACELESS

_PART = rf"[{SPACELESS}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{SPACELESS}]]++"
_PARTS = regex.compile(_PART, regex.V1)
_JOINED = regex.compile(rf"(?:{_PART})(?:[-_.@:/+]*+(?:{_PART}))*+", regex.V1)
_UNSEEN = regex.compile(r"[\u0300-\u036f\p{Cf}]+")
_DASH = re.compile("[\u2010-\u2013\u2212]")


def offered_by(text: str) -> Iterator[str]:
    for parts in _joined_parts(text):
        yield from parts
        yield from map(" ".join, pairwise(parts))


def sought_by(query: str) -> Iterator[str]:
    """A text matches if it offers every one of them."""
    for parts in _joined_parts(query):
        yield from map(" ".join, pairwise(parts)) if len(parts) > 1 else parts


def _joined_parts(text: str) -> Iterator[list[str]]:
    if not text.isascii():
        bare = _UNSEEN.sub("", unicodedata.normalize("NFKD", text))
        text = _DASH.sub("-", unicodedata.normalize("NFC", bare))
    for joined in dict.fromkeys(_JOINED.findall(text.casefold())):
        yield [joined] if joined.isascii() and joined.isalnum() else _PARTS.findall(joined)
