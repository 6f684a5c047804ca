"""Values as a person reads them."""

import json
from datetime import UTC, datetime

from control_plane.core.model import Json
from control_plane.core.times import to_second


def when(instant: datetime | None) -> str | None:
    return to_second(instant) if instant else None


def time_left(until: datetime) -> str:
    seconds = max(int((until - datetime.now(UTC)).total_seconds()), 0)
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"


def compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def short_version(policy_version: str) -> str:
    return policy_version[: len("sha256:") + 12]
