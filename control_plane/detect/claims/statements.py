"""A source as a series of statements: the sentences of its text and the fields of its JSON."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from control_plane.detect import wording
from control_plane.detect.claims import figures
from control_plane.detect.claims.lexicon import MONEY_FIELDS, OUTCOMES, UNITS
from control_plane.detect.claims.reading import fold, mended, read
from control_plane.detect.claims.sentences import sentences
from control_plane.detect.claims.terms import Term
from control_plane.detect.sensitive.embedded_json import holds_json
from control_plane.domain.model import Json

# Every field repeats what it belongs to, so that is bounded.
MOST_OWNER_TERMS = 12
LONGEST_NAME = 80
# More digits than this make an id.
LONGEST_NUMBER = 18

_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_NAMING = {"currency", "id", "name", "number", "sku"}


class Statement(NamedTuple):
    text: str
    terms: list[Term]
    outcome: int = 0
    """That of a field which holds nothing else, as a status does."""


class _Owner(NamedTuple):
    """The object that a field belongs to."""

    text: str
    terms: list[Term]


def statements(content: Json) -> Iterator[Statement]:
    if isinstance(content, str) and holds_json(content):
        # Decimal has no limit on digits, which int has.
        content = json.loads(content, parse_int=Decimal, strict=False)
    return _Reader().statements(content)


class _Reader:
    """A list of records says the same few things many times, and each is read once."""

    def __init__(self) -> None:
        self._name, self._named, self._unit = cache(_name), cache(read), cache(_unit)
        self._identity, self._sentences = cache(_identity), cache(_sentences)

    def statements(self, content: Json) -> Iterator[Statement]:
        pending: list[tuple[str, Json, _Owner]] = [("", content, _Owner("", []))]
        while pending:
            name, value, owner = pending.pop()
            if isinstance(value, dict):
                fields = [(self._name(key), item) for key, item in value.items()]
                owner = self._owner(owner, name, fields)
                pending += [(key, item, owner) for key, item in reversed(fields)]
            elif isinstance(value, list) and value:
                pending += [(name, item, owner) for item in reversed(value)]
            else:
                label = f"{owner.text}{name}: " if name else owner.text
                is_text = isinstance(value, str)
                outcome = OUTCOMES.get(fold(str(value)[:LONGEST_NAME]), 0) if is_text else 0
                for text, terms in self._field(name, value):
                    yield Statement(label + text, owner.terms + terms, outcome)

    def _owner(self, above: _Owner, name: str, fields: list[tuple[str, Json]]) -> _Owner:
        terms = above.terms + self._named(name)
        for key, value in fields:
            if key.lower().rpartition(" ")[2] in _NAMING and isinstance(value, str | int | Decimal):
                terms += self._identity(f"{key}: {value}")
        terms = terms[-MOST_OWNER_TERMS:]
        return _Owner("".join([f"{term.spelling[:LONGEST_NAME]} " for term in terms]), terms)

    def _field(self, name: str, value: Json) -> list[tuple[str, list[Term]]]:
        value, named = round(value, 9) if isinstance(value, float) else value, self._named(name)
        if isinstance(value, str) or len(str(value)) > LONGEST_NUMBER:
            return [(text, named + terms) for text, terms in self._sentences(str(value))]
        if value is True:
            return [("yes.", named)]
        if isinstance(value, int | float | Decimal) and value is not False:
            number = figures.quantity(str(value), [Decimal(str(value))], self._unit(name))
            return [(f"{value}.", [*named, number])]
        return [("no.", [term._replace(negated=True) for term in named])] if name else []


def _name(key: str) -> str:
    key = wording.characters(key[:LONGEST_NAME])
    return key if any(map(str.isdigit, key)) else _WORD_BREAK.sub(" ", key).strip()


def _identity(field: str) -> list[Term]:
    """What tells an object from its neighbours, so that one order's total is not another's."""
    terms = read(mended(wording.read(field).text))
    return [term if term.kind in ("", "currency") else term._replace(kind="") for term in terms]


def _sentences(written: str) -> list[tuple[str, list[Term]]]:
    text, asides, _ = wording.read(written)
    return [(each, read(each)) for each in dict.fromkeys([*sentences(mended(text)), *asides])]


def _unit(name: str) -> str:
    words = fold(name).split()
    if unit := next((word for word in words if word in UNITS), None):
        return unit
    return "$" if words and words[-1] in MONEY_FIELDS else ""
