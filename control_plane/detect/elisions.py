"""Whether a shortened quote is true to its source. Both are tokens with a space on each side."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from control_plane.detect.claims.lexicon import NUMBERS, SCALES
from control_plane.detect.negation import may_negate

MOST_PARTS = 12
MOST_STARTS = 1000

_ELISION = re.compile(r" (?:[\[(] (?>\. ){3,}+[\])]|\.(?> \.){2,}+)(?= )")
_CLAUSE = re.compile(r"(?:(?! [.,;:!?] )[^\n]){0,200}")
_SPELLED = frozenset(NUMBERS) | frozenset(SCALES)
_CURRENCY_SIGNS = frozenset("$€£¥")


def is_shortened_from(quote: str, source: str) -> bool:
    """Its parts are in one line of the source, in order, and no gap changes what they say."""
    pieces = _ELISION.split(quote)
    parts = [f" {piece.strip()} " for piece in pieces if piece.strip()]
    if len(pieces) == 1 or not 0 < len(parts) <= MOST_PARTS:
        return False
    starts = list(islice(_occurrences(parts[0], source), MOST_STARTS))
    if pieces[0].strip() == "":
        starts = [start for start in starts if not may_negate(_clause_before(source, start))]
    ends = [start + len(parts[0]) - 1 for start in starts]
    for before, part in pairwise(parts):
        ends = [
            start + len(part) - 1
            for end, start in _nearest(ends, part, source)
            if _can_be_left_out(source[end:start], before, part)
        ]
    if pieces[-1].strip() == "":
        return any(not may_negate(_clause(source[end : end + 200])) for end in ends)
    return bool(ends)


def _occurrences(part: str, source: str) -> Iterator[int]:
    start = source.find(part)
    while start >= 0:
        yield start
        start = source.find(part, start + len(part) - 1)


def _nearest(ends: Sequence[int], part: str, source: str) -> Iterator[tuple[int, int]]:
    """The shortest gaps from one of the ends to the part. They do not overlap."""
    gaps: dict[int, int] = {}
    start = -1
    for end in ends:
        if start < end and (start := source.find(part, end)) < 0:
            break
        gaps[start] = end
    return ((end, start) for start, end in gaps.items())


def _can_be_left_out(gap: str, before: str, after: str) -> bool:
    if "\n" in gap or may_negate(gap):
        return False
    if not (dropped := gap.split()):
        return True
    last = before.split()[-1]
    first = next((token for token in after.split() if token not in _CURRENCY_SIGNS), "")
    if _is_number(first) and (_is_number(last) or dropped[-1] == "-"):
        return False
    # Otherwise "30 … days" would be in "30 euros within 5 days".
    return not ((_is_number(last) or _is_number(first)) and any(map(_is_number, set(dropped))))


def _is_number(token: str) -> bool:
    return token[:1].isnumeric() or token in _SPELLED


def _clause(text: str) -> str:
    return next(_CLAUSE.finditer(text))[0]


def _clause_before(source: str, start: int) -> str:
    return _clause(source[max(start - 200, 0) : start + 1][::-1])[::-1]
