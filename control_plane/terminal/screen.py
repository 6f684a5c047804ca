"""All printing. Whatever passes through here stays text, whoever wrote it.

Models, users and documents write much of what an operator reads. None of them may move the
cursor, forge a line, or hide part of an action from the person who approves it.
"""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias

from rich.console import Console
from rich.text import Text

from control_plane.domain.model import Json
from control_plane.domain.visible import visible

_WIDEST_PROSE = 110
_NARROWEST_COLUMN = 20
_COLOURS = {
    "green": ("allow", "approved", "used", "success", "completed"),
    "yellow": ("escalate", "pending", "needs_approval"),
    "red": ("deny", "rejected", "failed", "policy_blocked", "evidence_missing"),
}


class Styled(NamedTuple):
    text: str
    style: str


Part: TypeAlias = str | Styled


def bold(text: str) -> Styled:
    return Styled(text, "bold")


def dim(text: str) -> Styled:
    return Styled(text, "dim")


def state(word: str) -> Styled:
    """A decision or a status. The colour only repeats what the word says."""
    return Styled(word, next((name for name, words in _COLOURS.items() if word in words), ""))


def say(*parts: Part) -> None:
    """One line, never broken, so that it can be copied."""
    _print(_text(*parts))


def entry(label: Part, *parts: Part, indent: int = 0, width: int = 10) -> None:
    """A label, and text that hangs beside it. It wraps on a terminal, and not for `grep`."""
    console, margin, body = Console(), _text(" " * indent, label, " "), _text(*parts)
    margin.pad_right(indent + width - margin.cell_len)
    room = max(min(console.width, _WIDEST_PROSE) - margin.cell_len, _NARROWEST_COLUMN)
    for line in body.wrap(console, room) if console.is_terminal else [body]:
        _print(margin + line)
        margin = Text(" " * margin.cell_len)


def fields(values: Mapping[str, Part | None]) -> None:
    """Those that have a value, one under the other."""
    for label, value in values.items():
        if value:
            entry(bold(label), value)


def table(
    headings: Sequence[str], rows: Iterable[Sequence[Part | None]], empty: str, more: bool = False
) -> None:
    """A row is one line however narrow the terminal, so that no id is cut in two."""
    cells = [[_text(cell or "-") for cell in row] for row in rows]
    if not cells:
        say(empty)
        return
    cells.insert(0, [_text(bold(heading.upper())) for heading in headings])
    widths = [max(cell.cell_len for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        for cell, width in zip(row[:-1], widths, strict=False):
            cell.pad_right(width - cell.cell_len)
        _print(Text("  ").join(row))
    if more:
        say(dim("There are more. Raise --limit to see them."))


def print_json(value: Json) -> None:
    """In ASCII, which is the same JSON with nothing in it for a terminal to obey."""
    print(json.dumps(value, indent=2))


def note(message: str) -> None:
    """On standard error, beside output that a program may be reading."""
    _print(_text(message), stderr=True)


def agrees(question: str) -> bool:
    """Silence is a no, as when a script has no input to give."""
    Console(stderr=True).print(_text(question, " [y/N] "), soft_wrap=True, end="")
    answer = sys.stdin.readline()
    if not (sys.stdin.isatty() and answer.endswith("\n")):
        note("")
    return answer.strip().lower() in ("y", "yes")


def complain(message: str) -> None:
    first, *rest = message.split("\n")
    lines = [_text(Styled("error: ", "bold red"), first), *(_text(" " * 7, line) for line in rest)]
    _print(Text("\n").join(lines), stderr=True)


def _text(*parts: Part) -> Text:
    styled = (Styled(part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((visible(text), style) for text, style in styled))


def _print(text: Text, stderr: bool = False) -> None:
    Console(stderr=stderr).print(text, soft_wrap=True)


def time_left(until: datetime) -> str:
    seconds = max(int((until - datetime.now(UTC)).total_seconds()), 0)
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"
