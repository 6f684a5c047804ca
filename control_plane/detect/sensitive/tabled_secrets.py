"""Secrets that are named by the head of their column: in Markdown, CSV or a SQL `INSERT`."""

import re
from collections.abc import Iterator

from control_plane.detect.sensitive import secret_values as values
from control_plane.detect.sensitive.named_secrets import secret_type
from control_plane.detect.sensitive.spans import Span

NAMED = r"(?:password|passwd|secret|token|api.?key)"
# In text in lower case. A head holds nothing but names.
_HEAD = re.compile(
    r'^(?!\s)(?=[\w ".-]{0,40}+([|,;\t]))[\w ".|,;\t-]{1,400}+(?<![,;])\r?\n', re.MULTILINE
)
_INSERT = re.compile(r"""insert into [\w."`]{1,80} ?\(([\w\s"`,]{1,400})\)\s{1,16}values""")
_NAMED = re.compile(NAMED)
_LINE = re.compile(r"([^\n]++)\n?")
_TUPLE = re.compile(r"[\s,]{0,16}+\(((?>'[^'\n]*+'|\(\)|[^'()])*+)\)")
_CELLS = {
    gap: re.compile(rf""" *+(?:"([^"]*+)"|'([^']*+)'|`([^`]*+)`|([^{gap}]*+)) *+(?:[{gap}]|\r?$)""")
    for gap in "|,;\t"
}


def find_tabled(text: str, lowered: str) -> Iterator[Span]:
    if not _NAMED.search(lowered):
        return
    for heads, rows in ((_HEAD, _LINE), (_INSERT, _TUPLE)):
        position = 0
        while head := heads.search(lowered, position):
            position = head.end()
            gap, line = (head[1], head[0]) if heads is _HEAD else (",", head[1])
            if not _NAMED.search(line):
                continue
            names = [name for name, _ in _cells(gap, line, 0, len(line))]
            while row := rows.match(text, position):
                cells = list(_cells(gap, text, *row.span(1)))
                if len(cells) != len(names):
                    break
                position = row.end()
                yield from _secrets(names, cells)


def _cells(gap: str, text: str, start: int, end: int) -> Iterator[tuple[str, int]]:
    """Each cell of a row, and where it starts."""
    end = start + len(text[start:end].rstrip())
    for cell in _CELLS[gap].finditer(text, start, end):
        if cell.start() < end:
            group = cell.lastindex or 0
            yield cell[group].rstrip(), cell.start(group)


def _secrets(names: list[str], cells: list[tuple[str, int]]) -> Iterator[Span]:
    for name, (value, start) in zip(names, cells, strict=True):
        if not (values.is_invented(value) or values.is_generated(value)) or values.is_code(value):
            continue
        if type_ := secret_type(name, value):
            yield Span(type_, start, start + len(value))
