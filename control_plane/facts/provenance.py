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
_JOINER = r"[-.@/:+=&?%~\\]+|(?<=\d),(?=\d{1,3}\b)|['\u2019](?=[\w.+-]{1,64}@)"
_TOKEN = re.compile(rf"(?:(?<![\w-])-(?=\d))?\w+(?:(?:{_JOINER})\w+)*|\S")
_LABEL = re.compile(r"^[^\W\d]+[:=](?=\w)")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:\.\d{3})+|[1-9]\d*),\d\d?", re.ASCII)
_FIELD_NAME = re.compile(r"[^\W\d]+(?:[- ][^\W\d]+)*\d?")
_PUNCTUATION = re.compile(r"[\W_]+")
_DISTINCTIVE = 6
"""A value with this many letters and digits is not inside another by chance."""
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
    for leaf in _steering(value):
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
        origins = map(self._of_leaf, dict.fromkeys(map(_Sought.of, _steering(value))))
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
        words = frozenset(token for tokens in self._tokens for token in tokens)
        return words | {_LABEL.sub("", word) for word in words if ":" in word or "=" in word}

    @cached_property
    def _numbers(self) -> frozenset[Decimal]:
        return frozenset(number for word in self._words if (number := _number(word)) is not None)

    @cached_property
    def _lines(self) -> str:
        return "\n".join(f" {' '.join(tokens)} " for tokens in self._tokens)

    @cached_property
    def bare(self) -> str:
        return "\n".join(map(_bare, self._leaves))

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
        for path, leaf in _leaves(json_text.opened(evidence.content, max_depth)):
            is_trusted = evidence.trusted or any(_covers(f, path) for f in evidence.trusted_fields)
            parts[is_trusted].append(_spelling(leaf))
        self.trusted, self.untrusted = _Text(parts[True]), _Text(parts[False])
        self._asked = _Text(_spelling(leaf).casefold() for _, leaf in _leaves(evidence.arguments))

    def vouches_for(self, sought: _Sought) -> bool:
        """Not for what it was asked, however spelt: an echo would launder what the model sent."""
        if not self.trusted.holds(sought):
            return False
        folded = sought.spelling.casefold()
        if len(bare := _bare(folded)) >= _DISTINCTIVE and bare in self._asked.bare:
            return False
        echoes = (_Sought(folded, None), _Sought(folded, _number(folded)))
        return not any(map(self._asked.holds, echoes))


def _bare(text: str) -> str:
    return _PUNCTUATION.sub("", text)


def _number(word: str) -> Decimal | None:
    if _DECIMAL_COMMA.fullmatch(word):
        return Decimal(word.replace(".", "").replace(",", "."))
    return Decimal(word.replace(",", "")) if _NUMBER.fullmatch(word) else None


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
