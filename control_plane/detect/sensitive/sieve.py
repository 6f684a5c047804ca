"""Ruling out, in one pass over a long text, the finders that have nothing to find in it."""

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import re2

T = TypeVar("T")

LONG = 200
"""RE2 lets go of the interpreter while it reads, which a shorter text does not repay."""


class Sieve(Generic[T]):
    def __init__(self, cues: Mapping[T, str]) -> None:
        """Each finder with an RE2 pattern, which matches wherever that finder could find something.

        A cue spans only a few characters, so that no text can make the automaton large.
        """
        self._finders, self._cues = list(cues), re2.Set.SearchSet()
        for pattern in (*cues.values(), ""):
            self._cues.Add(pattern)
        self._cues.Compile()

    def left(self, text: str) -> Sequence[T]:
        """In their order. The empty cue always matches, unless RE2 gave up: then all are left."""
        if len(text) >= LONG and (matched := self._cues.Match(text.encode(errors="replace"))):
            return [self._finders[n] for n in sorted(matched)[:-1]]
        return self._finders
