"""Values as a person reads them."""

import json
from datetime import UTC, datetime

from control_plane.domain.model import Json
from control_plane.domain.switches import Switch
from control_plane.domain.times import to_second


def when(instant: datetime | None) -> str | None:
    return to_second(instant) if instant else None


def time_left(until: datetime) -> str:
    seconds = max(int((until - datetime.now(UTC)).total_seconds()), 0)
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def switch_in_words(switch: Switch) -> str:
    scope = f"{switch.kind} {switch.name} for {switch.tenant_id or 'every tenant'}"
    return (
        f"switch on the {scope}, set by {switch.set_by} at {when(switch.set_at)}: {switch.reason}"
    )


def compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def short_version(policy_version: str) -> str:
    return policy_version[: len("sha256:") + 12]
