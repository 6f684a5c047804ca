"""Values as a person reads them."""

import json
from datetime import datetime, timedelta

from control_plane.domain.decisions import Reason
from control_plane.domain.model import Json
from control_plane.domain.switches import Switch
from control_plane.domain.times import to_second


def when(instant: datetime | None) -> str | None:
    return to_second(instant) if instant else None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share_of(part: int, whole: int) -> str | None:
    return f"{part:,} of {whole:,} ({part / whole:.0%})" if whole else None


def percent(share: float) -> str:
    """Not rounded to a whole one, which would show a small rollout as none."""
    return f"{share * 100:g}%"


def switch_in_words(switch: Switch) -> str:
    scope = f"{switch.kind} {switch.name} for {switch.tenant_id or 'every tenant'}"
    return (
        f"switch on the {scope}, set by {switch.set_by} at {when(switch.set_at)}: {switch.reason}"
    )


def effect_in_words(reason: Reason) -> str:
    return f"would {reason.would_be}" if reason.would_be else reason.effect


def compact(value: Json, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def short_version(policy_version: str) -> str:
    return policy_version[: len("sha256:") + 12]


def number(value: float) -> str:
    return f"{value:,.{4 if abs(value) < 1 else 2}f}".rstrip("0").removesuffix(".")


def seconds(length: float) -> str:
    if length < 1:
        return f"{length * 1000:.0f} ms"
    return f"{length:.1f} s" if length < 10 else roughly(timedelta(seconds=length))


def roughly(length: timedelta) -> str:
    whole = max(int(length.total_seconds()), 0)
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if whole >= 2 * size:
            return f"{whole // size} {unit}"
    return f"{whole} s"
