"""Knowing a run's earlier secrets again, without having kept them.

A password is known for one only by the name beside it. When it comes back bare, in an error, only
its mark can tell: its length and a keyed digest.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from control_plane.detect.sensitive.credentials import find_credentials
from control_plane.domain.digests import Digester
from control_plane.domain.model import Json
from control_plane.domain.state import SecretMark

_SHORTEST, _LONGEST = 6, 256  # a shorter one would also be some amount, code or word
_EDGE = re.compile(r"(?<![^\W_])|(?![^\W_])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})")


def marks_of(labels: Mapping[str, str], digest: Digester) -> list[SecretMark]:
    """`labels` has each spelling of each secret. One with a shape of its own needs no mark."""
    return [
        SecretMark(
            length=len(text), spaced=_is_spaced(text), digest=digest.brief(text), label=label
        )
        for text, label in sorted(labels.items())
        if _SHORTEST <= len(text) <= _LONGEST and not any(find_credentials(text))
    ]


def recognised(marks: Sequence[SecretMark], value: Json, digest: Digester) -> dict[str, str]:
    """The marked secrets that `value` holds as whole words, with their labels."""
    if not marks:
        return {}
    labels = {mark.digest: mark.label for mark in marks}
    plain, spaced = ({m.length for m in marks if m.spaced == each} for each in (False, True))
    texts = set(_texts(value))
    words = {word for text in texts for word in text.split()}
    return {
        window: label
        for pieces, lengths in ((words, plain), (texts, spaced))
        for piece in pieces
        for window in _windows(piece, lengths)
        if (label := labels.get(digest.brief(window)))
    }


def _windows(text: str, lengths: set[int]) -> Iterator[str]:
    if fitting := [length for length in lengths if length <= len(text)]:
        edges = {edge.start() for edge in _EDGE.finditer(text)}
        for length in fitting:
            yield from {text[at : at + length] for at in edges if at + length in edges}


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)


def _is_spaced(text: str) -> bool:
    return text.split() != [text]
