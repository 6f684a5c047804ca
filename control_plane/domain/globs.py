"""The one pattern language of grants, sources and switches: `*` matches any characters."""

from collections.abc import Iterable, Iterator


def matches(pattern: str, name: str) -> bool:
    if "*" not in pattern:
        return pattern == name
    first, *middle, last = pattern.split("*")
    start, end = len(first), len(name) - len(last)
    if start > end or not name.startswith(first) or not name.endswith(last):
        return False
    for part in middle:
        found = name.find(part, start, end)
        if found < 0:
            return False
        start = found + len(part)
    return True


class Globs:
    """Many patterns at once. Plain names cost one lookup, however many there are."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._names = frozenset(patterns)
        self._wild = [pattern for pattern in self._names if "*" in pattern]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __contains__(self, name: str) -> bool:
        return name in self._names or any(matches(pattern, name) for pattern in self._wild)
