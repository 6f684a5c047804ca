"""Where a value came from: the user, a trusted output, untrusted content, or the model alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Literal, get_args

from control_plane.detect import wording
from control_plane.detect.searchable import Searchable, Sought, number_in
from control_plane.domain import json_text
from control_plane.domain.digests import canonical
from control_plane.domain.model import Json, Maybe, Record
from control_plane.domain.state import Evidence
from control_plane.domain.step import USER_SOURCE
from control_plane.domain.text import clip

Kind = Literal["user", "trusted", "model", "untrusted"]
_BEST_FIRST: tuple[Kind, ...] = get_args(Kind)

_FIELD_NAME = re.compile(r"[^\W\d]+(?:[- ][^\W\d]+)*\d?")
_PUNCTUATION = re.compile(r"[\W_]+")
_DISTINCTIVE = 6
"""A value with this many letters and digits is not inside another by chance."""
_SEARCHABLE = re.compile(r"[A-Za-z0-9]+")
_FULL_WIDTH = 0xFEE0
_INVISIBLE = ("\u00ad", "\u200b")
_LIGATURES = "ﬀﬁﬂﬃﬄ"


class Origin(Record):
    kind: Kind
    """For a list or an object, that of its least trusted value."""
    value: str
    """That value."""
    source: Maybe[str] = None


def search_words(value: Json) -> list[str]:
    """Stored evidence that holds one of these values holds one of these words.

    Evidence is stored as it was written, so these include the signs of a word's other forms.
    """
    words = []
    for leaf in _steering(value):
        spelt = _spelling(leaf)
        if not isinstance(leaf, str):  # the user may have written it with separators
            words.append(spelt.partition(".")[0].lstrip("-")[-3:] if "e" not in spelt else "")
        else:
            words.append(max(_SEARCHABLE.findall(spelt), key=len, default="")[:100])
    wide = [chr(ord(word[0]) + _FULL_WIDTH) for word in words if word]
    tied = [each for each in _LIGATURES if any(wording.characters(each) in w for w in words)]
    return [*words, *wide, *tied, *_INVISIBLE] if words else []


class Tracer:
    def __init__(self, evidence: Iterable[Evidence], max_depth: int) -> None:
        self._witnesses = [_Witness(item, max_depth) for item in evidence]

    def origin(self, value: Json) -> Origin:
        origins = map(self._of_leaf, dict.fromkeys(map(_sought, _steering(value))))
        empty = Origin(kind="user", value=canonical(value))  # it holds nothing to steer with
        return max(origins, key=lambda origin: _BEST_FIRST.index(origin.kind), default=empty)

    def _of_leaf(self, sought: Sought) -> Origin:
        found: Origin = Origin(kind="model", value=clip(sought.spelling))
        for witness in self._witnesses:
            if witness.vouches_for(sought):
                kind: Kind = "user" if witness.source == USER_SOURCE else "trusted"
                return Origin(kind=kind, value=found.value, source=witness.source)
            if found.kind == "model" and witness.untrusted.holds(sought):
                found = Origin(kind="untrusted", value=found.value, source=witness.source)
        return found


class _Witness:
    """One piece of evidence, in its trusted and its untrusted part. Each is read when needed."""

    def __init__(self, evidence: Evidence, max_depth: int) -> None:
        self.source = evidence.source
        self._parts: dict[bool, list[str]] = {True: [], False: []}
        for path, leaf in _leaves(json_text.opened(evidence.content, max_depth)):
            is_trusted = evidence.trusted or any(_covers(f, path) for f in evidence.trusted_fields)
            self._parts[is_trusted].append(_spelling(leaf))
        self._arguments = [_spelling(leaf) for _, leaf in _leaves(evidence.arguments)]

    @cached_property
    def trusted(self) -> Searchable:
        return Searchable.read(self._parts[True])

    @cached_property
    def untrusted(self) -> Searchable:
        return Searchable.read(self._parts[False], as_written=True)

    @cached_property
    def _asked(self) -> Searchable:
        read = (wording.read(argument).text for argument in self._arguments)
        return Searchable.read(map(str.casefold, [*self._arguments, *read]), as_written=True)

    @cached_property
    def _asked_bare(self) -> str:
        return "\n".join(map(_bare, self._asked.leaves))

    def vouches_for(self, sought: Sought) -> bool:
        """Not for what it was asked, however spelt: an echo would launder what the model sent."""
        if not self.trusted.holds(sought):
            return False
        for folded in {sought.spelling.casefold(), wording.read(sought.spelling).text.casefold()}:
            if len(bare := _bare(folded)) >= _DISTINCTIVE and bare in self._asked_bare:
                return False
            echo = Sought.of(folded)._replace(is_plain=True)
            if any(map(self._asked.holds, (echo, echo._replace(number=number_in(folded))))):
                return False
        return True


def _sought(leaf: Json) -> Sought:
    is_number = isinstance(leaf, int | float) and not isinstance(leaf, bool)
    return Sought.of(_spelling(leaf), Decimal(_spelling(leaf)) if is_number else None)


def _bare(text: str) -> str:
    return _PUNCTUATION.sub("", text)


def _steering(value: Json) -> Iterator[Json]:
    """Its leaves, and the keys that are data, as in a map from payee to amount."""
    if isinstance(value, dict):
        yield from (key for key in value if not _FIELD_NAME.fullmatch(key))
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _steering(item)
    elif value is not None:
        yield value


def _leaves(value: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key), key  # outputs are often maps by id
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif value is not None:
        yield path, value


def _covers(field: str, path: Sequence[str]) -> bool:
    steps = field.split(".")
    return len(steps) <= len(path) and all(s in ("*", k) for s, k in zip(steps, path, strict=False))


def _spelling(leaf: Json) -> str:
    return leaf if isinstance(leaf, str) else canonical(leaf)
