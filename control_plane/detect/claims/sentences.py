"""Where sentences end, in English and Spanish, and at the stops of Chinese and Japanese."""

import re
from collections.abc import Iterator

# What a pattern looks behind at has one length.
_ABBREVIATIONS = ("mr|ms|dr|sr|st|vs", "mrs|dra|sra|núm", "aprox", "approx")
_ABBREVIATED = "".join(rf"(?<!\b(?i:{words})\.)" for words in _ABBREVIATIONS)
# A full stop after an initial, or before a small letter, is an abbreviation's.
_END = re.compile(
    rf"""[\n.!?。\uff01\uff1f] (?:
      (?<=\n)
    | (?<![.!?])[」』\u201d\uff09*]{{0,3}}+\0*+(?>[ \t]++\0++)*+
    | (?<=[.!?])(?=[\s\0"')\u201d\u00bb*_]|$){_ABBREVIATED}
      (?<![\s.][A-Z]\.)["')\u201d\u00bb*_]{{0,3}}+\0*+(?>,?[ \t]++\0++)*+
      (?=\s|$)(?![ \t]++[a-z]))""",
    re.VERBOSE,
)
_STOP_AND_NUMBER = re.compile(r"\. \d")
_BEFORE_A_NUMBER = re.compile(
    r"\b(?:no|jan|feb|mar|apr|aug|sept?|oct|nov|dec)\.(?= \d)", re.IGNORECASE
)
# "And" also joins the parts of a number.
_CONJUNCTION = re.compile(r"; |(?<!hundred)(?<!thousand)(?<!nta) (?:and|but|y|pero) (?!\d)")
MOST_CLAUSES = 8

TRAILER = "\0"
"""Stands for text that belongs to the sentence before it, as a citation marker does."""


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    if _STOP_AND_NUMBER.search(text):
        text = _BEFORE_A_NUMBER.sub(lambda word: "x" * len(word[0]), text)
    start = 0
    for end in _END.finditer(text):
        yield start, end.end()
        start = end.end()
    yield start, len(text)


def clauses(sentence: str) -> list[str]:
    return _CONJUNCTION.split(sentence, maxsplit=MOST_CLAUSES - 1)


def sentences(text: str) -> Iterator[str]:
    return filter(None, (text[start:end].strip() for start, end in sentence_spans(text)))
