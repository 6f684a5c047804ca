"""Grades from a CSV or JSON Lines file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice

from pydantic import ValidationError

from control_plane.domain import json_text
from control_plane.domain.errors import Refusal
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.text import clip
from control_plane.features.grades.model import GradeOfRun

_FIELDS = {
    **{"runid": "runId", "run": "runId", "tenantid": "tenantId", "tenant": "tenantId"},
    **{"name": "name", "grade": "name", "value": "value"},
    **{"callid": "callId", "call": "callId", "comment": "comment"},
}
_NEEDED = {"runId", "name", "value"}
_HEADER_WITHIN = 20
_DEEPEST = 64
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "pass"), True),
    **dict.fromkeys(("false", "f", "no", "n", "fail"), False),
}
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,3})?)\s?(%?)", re.ASCII)
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


def value_of(text: str, thousands: str = ",") -> bool | int | float:
    """As people type it. `thousands` has the marks that the writer may have meant that way."""
    word = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if word in _BOOLEANS:
        return _BOOLEANS[word]
    if (found := _MAY_BE_THOUSANDS.fullmatch(word)) and found[1] in thousands:
        whole, decimal = word.replace(found[1], ""), word.replace(",", ".") + "0"
        raise ValueError(f"{word} can be read in two ways; write {whole} or {decimal}")
    if not (found := _NUMBER.fullmatch(word)):
        raise ValueError(f"{clip(text)!r} is no grade; write true, false or a number such as 0.8")
    number = Decimal(found[1].replace(",", ".")) / (100 if found[2] else 1)
    return int(number) if number == int(number) else float(number)


@dataclass
class GradeFile:
    """Keys are line numbers."""

    grades: dict[int, JsonObject] = field(default_factory=dict)
    mistakes: dict[int, str] = field(default_factory=dict)
    unread: set[str] = field(default_factory=set)
    """The columns or keys that are no part of a grade."""

    def read(self, text: str) -> None:
        if text.lstrip().startswith("{"):
            self._read_json_lines(text)
        else:
            self._read_csv(text)

    def _read_json_lines(self, text: str) -> None:
        for line, written in enumerate(io.StringIO(text, newline=None), start=1):
            if not written.strip():
                continue
            try:
                record = json_text.parse(written, _DEEPEST)
            except ValueError:
                record = None
            if isinstance(record, dict):
                self._add(line, record.items(), thousands=",")
            else:
                self.mistakes[line] = "write one whole JSON object on each line"

    def _read_csv(self, text: str) -> None:
        delimiter, header_line, header = _header_of(text)
        thousands = ",." if delimiter == ";" else ","
        for line, cells in _rows(text, delimiter, after=header_line):
            if any(cell.strip() for cell in cells[len(header) :]):
                self.mistakes[line] = f"it has too many cells; quote any that holds {delimiter!r}"
            elif any(map(str.strip, cells)) and cells != header:
                self._add(line, zip(header, cells, strict=False), thousands)

    def _add(self, line: int, cells: Iterable[tuple[str, Json]], thousands: str) -> None:
        grade: JsonObject = {}
        try:
            for heading, cell in cells:
                if (cell := cell.strip() if isinstance(cell, str) else cell) in ("", None):
                    continue
                if (name := _field_of(heading)) is None:
                    self.unread.add(heading)
                elif name in grade:
                    raise ValueError(f"it has two values for {name}")
                elif name == "value":
                    grade[name] = value_of(cell, thousands) if isinstance(cell, str) else cell
                else:
                    grade[name] = str(cell) if type(cell) is int else cell
            valid = GradeOfRun.model_validate(grade)
            self.grades[line] = valid.model_dump(exclude_none=True)
        except ValidationError as error:
            first = error.errors()[0]
            advice = first["msg"].removeprefix("Value error, ")
            self.mistakes[line] = ": ".join([*map(str, first["loc"]), advice])
        except ValueError as error:
            self.mistakes[line] = str(error)


def _field_of(heading: str) -> str | None:
    return _FIELDS.get(re.sub(r"[\W_]", "", heading).lower())


def _header_of(text: str) -> tuple[str, int, list[str]]:
    """The first line that names the columns, whatever separates them. A title may be above it."""
    for line, written in enumerate(islice(io.StringIO(text, newline=""), _HEADER_WITHIN), start=1):
        for delimiter in ",;\t|":
            [cells] = csv.reader([written[:10_000]], delimiter=delimiter, skipinitialspace=True)
            if set(map(_field_of, cells)) >= _NEEDED:
                return delimiter, line, cells
    raise Refusal(
        "This is neither JSON Lines, with one object on each line, nor CSV with the columns "
        "runId, name and value. CSV may also have callId, comment and tenantId."
    )


def _rows(text: str, delimiter: str, after: int) -> Iterator[tuple[int, list[str]]]:
    """Each with the line that it starts on."""
    lines = islice(io.StringIO(text, newline=""), after, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = after + 1
    try:
        for cells in reader:
            yield start, cells
            start = after + reader.line_num + 1
    except csv.Error as error:
        raise Refusal(f"Line {start} is not CSV ({error}). Check its quotation marks.") from None
