"""The sentences of an answer that cite a source with an inline marker, such as `[1]`."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from control_plane.detect.claims.sentences import TRAILER, sentence_spans
from control_plane.detect.wording import SPACELESS, characters

ANY_SOURCE = "†"
"""Stands for a marker such as `【4:0†source】`, whose numbers only the model's provider knows."""
LONGEST_RANGE = 20

_NAME = r"(?!masked:)(?:\d{1,9}+|(?=[^\s\[\],]*?[/:])[^\s\[\],]++)"
_NUMBERS = r"\d{1,3}+(?>[ ]?[-\u2013,;\uff0c、][ ]?\d{1,3}+)*+"
_WIDE_OPEN, _WIDE_CLOSE = "【\uff3b\u3014", "】\uff3d\u3015"
_WIDE = rf"""[{_WIDE_OPEN}]
    (?:{_NUMBERS}|\d{{1,9}}+(?::\d{{1,9}}+)?†[^{_WIDE_OPEN}{_WIDE_CLOSE}\n]*+
     | [a-zA-Z][\w.-]*+[/:][^\s{_WIDE_OPEN}{_WIDE_CLOSE}]++)[{_WIDE_CLOSE}]"""
_MARKER = rf"(?>\[(?:{_NUMBERS}|\^?{_NAME}(?>,[ ]?\^?{_NAME})*+)\](?!\()|{_WIDE})"
_FOOTNOTE = re.compile(rf"\[\^\d++\]|{_WIDE}", re.VERBOSE)
_SCANNED = re.compile(
    rf"""(?=[ `~\[{_WIDE_OPEN}])(?:
      ^[ ]{{0,3}}(?P<fence>```|~~~)(?![^\n]*`)(?s:.*?)(?:^[ ]{{0,3}}(?P=fence)|\Z)
    | ``[^\n]{{1,500}}?`` | `[^`\n]++`
    | ^[ ]{{0,3}}\[[^\[\]\n]++\]:           # the definition of a footnote or a link
    | (?=\[)(?<=[^\W{SPACELESS}])(?>\[[\d-]++\])++  # an index, as in array[1]
    | (?P<markers>{_MARKER}++))
    """,
    re.VERBOSE | re.MULTILINE,
)
_INNER = re.compile(rf"\[([^\[\]]*+)\]|[{_WIDE_OPEN}]([^{_WIDE_CLOSE}]*+)")
_LISTED = re.compile(r"\s*+[,;]\s*+")
_RANGE = re.compile(r"(\d{1,3}) ?- ?(\d{1,3})")
_PLACE = re.compile(f"{TRAILER}+")
_GAP = re.compile(rf"(?=[\s{TRAILER}])(?<!\s)\s*+{TRAILER}++(?>,\s*+{TRAILER}++)*+")
_BULLETS = r"(?:[-*+>]|#{1,6}|\d{1,3}[.)])(?:\s+|$)"
_BULLET = re.compile(f"^{_BULLETS}")
_ENTRY = re.compile(rf"(?<![^\n])\s*+(?:{_BULLETS})?{TRAILER}")
"""A line that opens with a marker, as in a list of sources."""
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Marked(NamedTuple):
    claim: str
    markers: list[str]


def marked_claims(text: str) -> list[Marked]:
    text = text.replace(TRAILER, " ")
    blanked = _SCANNED.sub(_blank, text)
    if TRAILER not in blanked:
        return []
    cited: list[tuple[str, list[str]]] = []
    read = cache(_claim)
    last = blanked.rindex(TRAILER)
    for start, end in takewhile(lambda span: span[0] <= last, sentence_spans(blanked)):
        sentence = blanked[start:end]
        if claim := read(sentence):
            cited.append((claim, []))
        if cited and TRAILER in sentence and not (claim and _ENTRY.match(blanked, start, end)):
            for place in _PLACE.finditer(blanked, start, end):
                cited[-1][1].append(text[place.start() : place.end()])
    names = cache(_names)
    return [Marked(claim, list(names("".join(written)))) for claim, written in cited if written]


def without_footnotes(claim: str) -> str:
    """Without the markers that cannot be anything else. `[80]` may be a list of one amount."""
    return _FOOTNOTE.sub("  ", claim)


def _claim(sentence: str) -> str:
    """What it says, if anything."""
    claim = _BULLET.sub("", " ".join(_GAP.sub("", sentence).split()))
    return claim if _LETTER_OR_DIGIT.search(claim) else ""


def _names(markers: str) -> dict[str, None]:
    inners = dict.fromkeys(narrow or wide for narrow, wide in _INNER.findall(markers))
    return dict.fromkeys(name for inner in inners for name in _named_by(inner))


def _named_by(inner: str) -> Iterator[str]:
    numbers, dagger, _ = inner.partition("†")
    if dagger:
        yield ANY_SOURCE if ":" in numbers else characters(numbers)
        return
    for name in _LISTED.split(characters(inner) if inner[0].isdigit() else inner):
        ends = _RANGE.fullmatch(name)
        if ends and 0 < int(ends[2]) - int(ends[1]) < LONGEST_RANGE:
            yield from map(str, range(int(ends[1]), int(ends[2]) + 1))
        else:
            yield name.removeprefix("^")


def _blank(match: re.Match[str]) -> str:
    return TRAILER * len(match[0]) if match["markers"] else match[0]
