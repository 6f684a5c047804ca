"""Values as a page shows them."""

from datetime import timedelta


def number(value: float) -> str:
    return f"{value:,.{4 if abs(value) < 1 else 2}f}".rstrip("0").removesuffix(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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


def short_version(policy_version: str) -> str:
    return policy_version.removeprefix("sha256:")[:12]
