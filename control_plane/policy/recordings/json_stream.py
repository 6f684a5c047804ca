"""The values of a JSON or JSON Lines file, one at a time, however large the file is."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TextIO

from control_plane.domain import json_text
from control_plane.domain.errors import Malformed
from control_plane.domain.model import Json

LONGEST_VALUE = 32 * 2**20
_CHUNK = 2**18
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_MARGIN = re.compile(r"[ \t]*")
# The file is opened with `surrogateescape`, so that a bad byte spoils one value and not all.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_NOT_UTF8 = "This is not UTF-8. Save the file as UTF-8."


class Found(NamedTuple):
    line: int
    value: Json
    """A `Malformed` where none could be read."""
    size: int = 0


def values_in(file: TextIO, is_item: Callable[[Json], bool | None]) -> Iterator[Found]:
    """An array of items gives its items. `is_item` is asked of each until it is not `None`.

    After a broken value, reading goes on at the next line that opens one at the same margin.
    """
    reader, in_array = _Reader(file), False
    while mark := reader.next_mark():
        if (mark == "]") if in_array else (mark == "[" and reader.opens_items(is_item)):
            in_array = not in_array
            reader.move_to(reader.at + 1)
            continue
        line = reader.line
        try:
            value, size = reader.value()
        except Malformed as error:
            goes_on = reader.skip_value()
            rest = " Nothing after it could be read." if in_array and not goes_on else ""
            in_array &= goes_on
            yield Found(line, Malformed(f"{error}{rest}"))
        else:
            reader.move_to(reader.at + size)
            yield Found(line, value, size)
    if in_array:
        yield Found(reader.line, Malformed("The file ends before its array does."))


class _Reader:
    """Offsets count from `at`, since reading more drops all that lies before it."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text = file, ""
        self.at, self.line = 0, 1
        self._margin = ""
        """The indentation of the line that `at` is on."""

    def next_mark(self) -> str:
        gap = self._gap(0)
        self.move_to(self.at + gap)
        return self._text[self.at : self.at + 1]

    def move_to(self, end: int) -> None:
        if lines := self._text.count("\n", self.at, end):
            self.line += lines
            start = self._text.rindex("\n", self.at, end) + 1
            self._margin = self._text[start : _end(_MARGIN, self._text, start)]
        self.at = end

    def value(self, offset: int = 0) -> tuple[Json, int]:
        """And the offset of its end. Raises `Malformed` if that cannot be found."""
        while True:
            try:
                value, end = json_text.parse_at(self._text, self.at + offset)
            except RecursionError:
                raise Malformed("This is nested too deeply.") from None
            except json.JSONDecodeError as error:
                # No token spans lines, so more text cannot mend what went wrong before a line end.
                problem = self._problem(error)
                if self._text.find("\n", error.pos) >= 0:
                    raise problem from None
                if len(self._text) - self.at > LONGEST_VALUE:
                    limit = f"it is longer than the limit of {LONGEST_VALUE >> 20} MiB"
                    raise Malformed(f"This is not valid JSON, or {limit}.") from None
                if not self._read_more():
                    raise problem from None
            else:
                is_spoilt = _NOT_TEXT.search(self._text, self.at + offset, end)
                return Malformed(_NOT_UTF8) if is_spoilt else value, end - self.at

    def opens_items(self, is_item: Callable[[Json], bool | None]) -> bool:
        offset = self._gap(1)
        is_spread = "\n" in self._text[self.at : self.at + offset]
        while offset < LONGEST_VALUE and not self._text.startswith("]", self.at + offset):
            try:
                value, offset = self.value(offset)
            except Malformed:
                return is_spread
            if (verdict := is_item(value)) is not None:
                return verdict
            offset = self._gap(offset)
        return False

    def skip_value(self) -> bool:
        """False if no other follows."""
        opening = re.compile(f"\n{self._margin}(?=[{{[])")
        while not (found := opening.search(self._text, self.at)):
            self.move_to(max(self.at, len(self._text) - len(opening.pattern)))
            if not self._read_more():
                self.move_to(len(self._text))
                return False
        self.move_to(found.end())
        return True

    def _gap(self, offset: int) -> int:
        """The offset of the next thing that is not space or a comma."""
        while True:
            offset = _end(_BETWEEN, self._text, self.at + offset) - self.at
            if self.at + offset < len(self._text) or not self._read_more():
                return offset

    def _read_more(self) -> bool:
        """As much again as is held, so that a long value is parsed only a few times."""
        more = self._file.read(max(_CHUNK, len(self._text) - self.at))
        self._text, self.at = self._text[self.at :] + more, 0
        return bool(more)

    def _problem(self, error: json.JSONDecodeError) -> Malformed:
        if _NOT_TEXT.search(self._text, self.at, error.pos + 1):
            return Malformed(_NOT_UTF8)
        lines = self._text.count("\n", self.at, error.pos)
        place = f" on line {self.line + lines}" if lines else ""
        return Malformed(f"This is not valid JSON: {error.msg.removesuffix(' at')}{place}.")


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
