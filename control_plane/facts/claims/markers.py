"""The sentences of an answer that cite a source with an inline marker, such as `[1]`."""

import re
from typing import NamedTuple

from control_plane.facts.claims.sentences import TRAILER, sentence_spans

_NAME = r"(?!masked:)(?:\d{1,9}+|(?=[^\s\[\],]*?[/:])[^\s\[\],]++)"
_MARKER = rf"\[\^?{_NAME}(?:,[ ]?\^?{_NAME})*+\]"
_SCANNED = re.compile(
    rf"""
      ^[ ]{{0,3}}(?P<fence>```|~~~)(?![^\n]*`)(?s:.*?)(?:^[ ]{{0,3}}(?P=fence)|\Z)
    | ``[^\n]{{1,500}}?`` | `[^`\n]++`
    | ^[ ]{{0,3}}\[[^\[\]\n]++\]:           # the definition of a footnote or a link
    | (?<=\w)(?:\[\d++\])++                 # an index, as in array[1]
    | (?P<markers>(?:{_MARKER}(?!\())++)
    """,
    re.VERBOSE | re.MULTILINE,
)
_INNER = re.compile(r"(?<=[\[, ])\^?([^\s\[\],]+)")
_GAP = re.compile(rf"(?<!\s)\s*+{TRAILER}++(?:,\s*+{TRAILER}++)*+")
_BULLET = re.compile(r"^(?:[-*+>]|#{1,6}|\d{1,3}[.)])(?:\s+|$)")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Marked(NamedTuple):
    claim: str
    markers: list[str]


def marked_claims(text: str) -> list[Marked]:
    text = text.replace(TRAILER, " ")
    blanked = _SCANNED.sub(_blank, text)
    if TRAILER not in blanked:
        return []
    found: list[Marked] = []
    for start, end in sentence_spans(blanked):
        sentence = blanked[start:end]
        places = re.finditer(f"{TRAILER}+", sentence)
        inner = _INNER.findall("".join(text[start + p.start() : start + p.end()] for p in places))
        claim = _BULLET.sub("", " ".join(_GAP.sub("", sentence).split()))
        if _LETTER_OR_DIGIT.search(claim):
            # A line that opens with a marker is an entry in a list of sources.
            listed = _BULLET.sub("", sentence.lstrip()).startswith(TRAILER)
            found.append(Marked(claim, [] if listed and _opens_line(text, start) else inner))
        elif found:
            found[-1].markers.extend(inner)
    return [Marked(claim, list(dict.fromkeys(markers))) for claim, markers in found if markers]


def _blank(match: re.Match[str]) -> str:
    return TRAILER * len(match[0]) if match["markers"] else match[0]


def _opens_line(text: str, position: int) -> bool:
    return position == 0 or text[position - 1] == "\n"
