"""Where a value came from: the user, a trusted output, untrusted content, or the model alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from control_plane.core.digests import canonical
from control_plane.core.model import Json, Maybe, Record
from control_plane.core.proposals import USER_SOURCE
from control_plane.core.state import Evidence
from control_plane.core.text import clip
from control_plane.facts import json_text

Kind = Literal["user", "trusted", "model", "untrusted"]
_BEST_FIRST: tuple[Kind, ...] = get_args(Kind)

# A token runs on through whatever joins the parts of an id, an address or an amount, so that "A-1"
# is not in "A-10", nor "a@b.com" in "a@b.com.evil.net". A minus sign is part of its number.
_TOKEN = re.compile(r"(?:(?<![\w-])-(?=\d))?\w+(?:(?:[-.@/:+=&?%~\\]+|(?<=\d),(?=\d{3}\b))\w+)*|\S")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?", re.ASCII)
_SEARCHABLE = re.compile(r"[A-Za-z0-9]+")


class Origin(Record):
    kind: Kind
    """For a list or an object, that of its least trusted value."""
    value: str
    """That value."""
    source: Maybe[str] = None


def search_words(value: Json) -> list[str]:
    """Any stored evidence that holds one of these values holds one of these words."""
    words = []
    for _, leaf in _leaves(value):
        spelt = _spelling(leaf)
        if not isinstance(leaf, str):  # the user may have written it with separators
            words.append(spelt.partition(".")[0].lstrip("-")[-3:] if "e" not in spelt else "")
        else:
            words.append(max(_SEARCHABLE.findall(spelt), key=len, default="")[:100])
    return words


class Tracer:
    def __init__(self, evidence: Iterable[Evidence], max_depth: int) -> None:
        self._witnesses = [_Witness(item, max_depth) for item in evidence]

    def origin(self, value: Json) -> Origin:
        origins = map(self._of_leaf, dict.fromkeys(map(_Sought.of, (v for _, v in _leaves(value)))))
        empty = Origin(kind="user", value=canonical(value))  # it holds nothing to steer with
        return max(origins, key=lambda origin: _BEST_FIRST.index(origin.kind), default=empty)

    def _of_leaf(self, sought: "_Sought") -> Origin:
        found: Origin = Origin(kind="model", value=clip(sought.spelling))
        for witness in self._witnesses:
            if witness.vouches_for(sought):
                kind: Kind = "user" if witness.source == USER_SOURCE else "trusted"
                return Origin(kind=kind, value=found.value, source=witness.source)
            if found.kind == "model" and witness.untrusted.holds(sought):
                found = Origin(kind="untrusted", value=found.value, source=witness.source)
        return found


class _Sought(NamedTuple):
    spelling: str
    number: Decimal | None

    @classmethod
    def of(cls, leaf: Json) -> "_Sought":
        is_number = isinstance(leaf, int | float) and not isinstance(leaf, bool)
        return cls(_spelling(leaf), Decimal(_spelling(leaf)) if is_number else None)


class _Text:
    def __init__(self, leaves: Iterable[str]) -> None:
        self._leaves = frozenset(leaves)

    @cached_property
    def _tokens(self) -> list[list[str]]:
        return [_TOKEN.findall(leaf) for leaf in self._leaves]

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(token for tokens in self._tokens for token in tokens)

    @cached_property
    def _numbers(self) -> frozenset[Decimal]:
        return frozenset(Decimal(w.replace(",", "")) for w in self._words if _NUMBER.fullmatch(w))

    @cached_property
    def _lines(self) -> str:
        return "\n".join(f" {' '.join(tokens)} " for tokens in self._tokens)

    def holds(self, sought: _Sought) -> bool:
        if sought.spelling in self._leaves:
            return True
        if sought.number is not None:
            return sought.number in self._numbers
        # People leave the # off an order number.
        tokens = _TOKEN.findall(sought.spelling.removeprefix("#"))
        if not any(token[-1].isalnum() for token in tokens) or not self._words.issuperset(tokens):
            return False
        return len(tokens) == 1 or f" {' '.join(tokens)} " in self._lines


class _Witness:
    """One piece of evidence, in its trusted and its untrusted part."""

    def __init__(self, evidence: Evidence, max_depth: int) -> None:
        self.source = evidence.source
        parts: dict[bool, list[str]] = {True: [], False: []}
        for path, leaf in _leaves(json_text.opened(evidence.content, max_depth), with_keys=True):
            is_trusted = evidence.trusted or any(_covers(f, path) for f in evidence.trusted_fields)
            parts[is_trusted].append(_spelling(leaf))
        self.trusted, self.untrusted = _Text(parts[True]), _Text(parts[False])
        asked = _leaves(evidence.arguments, with_keys=True)
        self._asked = _Text(_spelling(leaf).casefold() for _, leaf in asked)

    def vouches_for(self, sought: _Sought) -> bool:
        """Not for what it was asked, in any case: an echo would launder whatever the model sent."""
        if not self.trusted.holds(sought):
            return False
        folded = sought.spelling.casefold()
        as_number = Decimal(folded.replace(",", "")) if _NUMBER.fullmatch(folded) else None
        echoes = (_Sought(folded, None), _Sought(folded, as_number))
        return not any(map(self._asked.holds, echoes))


def _leaves(
    value: Json, path: tuple[str, ...] = (), with_keys: bool = False
) -> Iterator[tuple[tuple[str, ...], Json]]:
    if isinstance(value, dict):
        for key, item in value.items():
            if with_keys:  # outputs are often maps by id
                yield (*path, key), key
            yield from _leaves(item, (*path, key), with_keys)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path, with_keys)
    elif value is not None:
        yield path, value


def _covers(field: str, path: Sequence[str]) -> bool:
    steps = field.split(".")
    return len(steps) <= len(path) and all(s in ("*", k) for s, k in zip(steps, path, strict=False))


def _spelling(leaf: Json) -> str:
    return leaf if isinstance(leaf, str) else canonical(leaf)
