"""Where a value came from: the user, a trusted output, untrusted content, or the model alone."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal, get_args

from control_plane.detect import wording
from control_plane.detect.searchable import Searchable, Sought, keys_of, number_in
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
_REDIRECTS = re.compile(r"\d|\w[@./]\w")
_DISTINCTIVE = 6
"""A value with this many letters and digits is not inside another by chance."""
_BLOCK = 32


class Origin(Record):
    kind: Kind
    """For a list or an object, that of its least trusted value."""
    value: str
    """That value."""
    source: Maybe[str] = None


@dataclass(frozen=True)
class Tracer:
    """A run's evidence up to the event `through`, each piece read once. It never changes."""

    through: int = 0
    size: int = 0
    _blocks: tuple["_Block", ...] = ()
    _latest: tuple["_Witness", ...] = ()

    @classmethod
    def of_all(cls, tracers: Sequence["Tracer"]) -> "Tracer":
        """For looking values up in the evidence of several runs. It cannot be extended."""
        if len(tracers) == 1:
            return tracers[0]
        return cls(
            _blocks=tuple(block for each in tracers for block in each._blocks),
            _latest=tuple(witness for each in tracers for witness in each._latest),
        )

    def extended(self, evidence: Iterable[Evidence], max_depth: int) -> "Tracer":
        if not (new := sorted((e for e in evidence if e.seq > self.through), key=lambda e: e.seq)):
            return self
        latest = (*self._latest, *(_Witness(item, max_depth) for item in new))
        full = len(latest) - len(latest) % _BLOCK
        blocks = (_Block(latest[start : start + _BLOCK]) for start in range(0, full, _BLOCK))
        size = self.size + sum(item.size for item in new)
        return Tracer(new[-1].seq, size, (*self._blocks, *blocks), latest[full:])

    def origin(self, value: Json, counts: Callable[[str], bool] = lambda source: True) -> Origin:
        """Only the evidence of a source that `counts` is heard."""
        leaves = dict.fromkeys(map(_sought, _steering(value)))
        origins = (self._of_leaf(sought, counts) for sought in leaves)
        empty = Origin(kind="user", value=canonical(value))  # it holds nothing to steer with
        return max(origins, key=lambda origin: _BEST_FIRST.index(origin.kind), default=empty)

    def _of_leaf(self, sought: Sought, counts: Callable[[str], bool]) -> Origin:
        value = clip(sought.spelling)
        for witness in self._that_may_hold(sought, trusted=True):
            if witness.vouches_for(sought) and counts(witness.source):
                kind: Kind = "user" if witness.source == USER_SOURCE else "trusted"
                return Origin(kind=kind, value=value, source=witness.source)
        for witness in self._that_may_hold(sought, trusted=False):
            if witness.untrusted.holds(sought) and counts(witness.source):
                return Origin(kind="untrusted", value=value, source=witness.source)
        return Origin(kind="model", value=value)

    def _that_may_hold(self, sought: Sought, trusted: bool) -> Iterator["_Witness"]:
        for block in self._blocks:
            if sought.may_be_among(block.trusted if trusted else block.untrusted):
                yield from block.witnesses
        yield from self._latest


class _Block:
    """Witnesses, and all that they hold between them, so that one look can pass over them all."""

    def __init__(self, witnesses: Sequence["_Witness"]) -> None:
        self.witnesses = witnesses
        self.trusted = keys_of(witness.trusted for witness in witnesses)
        self.untrusted = keys_of(witness.untrusted for witness in witnesses)


class _Witness:
    """One piece of evidence, in its trusted and its untrusted part."""

    def __init__(self, evidence: Evidence, max_depth: int) -> None:
        self.source = evidence.source
        parts: dict[bool, list[str]] = {True: [], False: []}
        for path, leaf in _leaves(json_text.opened(evidence.content, max_depth)):
            is_trusted = evidence.trusted or any(_covers(f, path) for f in evidence.trusted_fields)
            parts[is_trusted].append(_spelling(leaf))
        self.trusted = Searchable.read(parts[True])
        self.untrusted = Searchable.read(parts[False], as_written=True)
        self._arguments = [_spelling(leaf) for _, leaf in _leaves(evidence.arguments)]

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


def vouched_for(value: Json, evidence: Iterable[Evidence], max_depth: int) -> bool:
    """Whether this evidence holds each id, address and number in it. One of those can redirect."""
    tracer = Tracer().extended(evidence, max_depth)
    words = Searchable.read(map(_spelling, _steering(value))).words
    return tracer.origin([w for w in words if _REDIRECTS.search(w)]).kind in ("user", "trusted")


def unshown(values: Mapping[str, Json], text: str) -> list[str]:
    """The names of those that a reader of the text did not see whole. Case is no difference."""
    lines = text.casefold().replace("\\n", "\n")  # some models escape their line breaks
    shown = Searchable.read({text.casefold(), lines} if values else ())

    def is_shown(leaf: Json) -> bool:
        return leaf == "" or shown.holds(
            _sought(leaf.casefold() if isinstance(leaf, str) else leaf)
        )

    return [name for name, value in values.items() if not all(map(is_shown, _steering(value)))]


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
