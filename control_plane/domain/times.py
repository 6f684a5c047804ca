"""Instants and durations. Every instant is in UTC."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
)

_UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_DURATION = re.compile(r"([1-9][0-9]{0,8}) ?([wdhms])")
_PRINTED = re.compile(
    r"(?P<time>\d{4}-\d\d-\d\d[T ]\d\d:[\d:.,]+) ?(?:UTC|GMT|(?P<offset>[+-][\d:]+)(?: [A-Z]+)?)?"
)
_LONGEST = timedelta(days=36_500)


def parse_duration(text: object) -> timedelta:
    found = _DURATION.fullmatch(text) if isinstance(text, str) else None
    if not found:
        raise ValueError(f"{text!r} is not a duration; write it like 30s, 15m, 1h, 90d or 2w")
    seconds = int(found[1]) * _UNITS[found[2]]
    if seconds > _LONGEST.total_seconds():
        raise ValueError(f"{text} is longer than 100 years")
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta) -> str:
    seconds = int(duration.total_seconds())
    unit = next(unit for unit, size in _UNITS.items() if seconds % size == 0)
    return f"{seconds // _UNITS[unit]}{unit}"


def in_utc(instant: datetime) -> datetime:
    try:
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("the date is out of range") from None


@lru_cache(maxsize=1024)  # a transaction writes one instant into dozens of rows
def stamp(instant: datetime) -> str:
    """Fixed-width RFC 3339, so that text order is time order."""
    return instant.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def to_second(instant: datetime) -> str:
    return instant.isoformat(timespec="seconds").replace("+00:00", "Z")


def _as_printed(value: object) -> object:
    """Databases and shells print times that are ISO 8601, or nearly, but not RFC 3339."""
    if isinstance(value, str) and (found := _PRINTED.fullmatch(value.strip())):
        return datetime.fromisoformat(found["time"] + (found["offset"] or ""))
    return value


Instant = Annotated[datetime, BeforeValidator(_as_printed), AfterValidator(in_utc)]
Duration = Annotated[
    timedelta,
    PlainValidator(lambda value: value if isinstance(value, timedelta) else parse_duration(value)),
    PlainSerializer(format_duration, return_type=str),
    WithJsonSchema({"type": "string", "pattern": f"^{_DURATION.pattern}$"}),
]
