"""Places in a text, and the masks that stand in for what was found there."""

import re
from collections.abc import Iterable
from typing import NamedTuple

MASK = re.compile(r"\[masked:[a-z_]{1,24}(?::[\w-]{1,64})?\]", re.ASCII)


class Span(NamedTuple):
    """`text[start:end]` is a `type`. Offsets count code points."""

    type: str
    start: int
    end: int


def merged(spans: Iterable[Span]) -> list[Span]:
    """Sort spans and join those that overlap, under the type of the one that starts first."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not result or span.start >= result[-1].end:
            result.append(span)
        elif span.end > result[-1].end:
            result[-1] = result[-1]._replace(end=span.end)
    return result


def replaced(text: str, spans: Iterable[Span], template: str) -> str:
    """`spans` are sorted and apart. Each gives way to `template`, filled in with its type."""
    parts, position = [], 0
    for label, start, end in spans:
        parts += [text[position:start], template.format(label)]
        position = end
    return "".join(parts) + text[position:]


def blank_masks(text: str, filler: str) -> str:
    """Overwrite each mask, keeping every offset, so that nothing is found inside one."""
    if "[masked:" not in text:
        return text
    return MASK.sub(lambda mask: filler * len(mask[0]), text)
