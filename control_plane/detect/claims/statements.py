"""A source as a series of statements: the sentences of its text and the fields of its JSON."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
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


def statements(content: Json) -> Iterator[Statement]:
    if isinstance(content, str) and holds_json(content):
        # Decimal has no limit on digits, which int has.
        content = json.loads(content, parse_int=Decimal, strict=False)
    pending: list[tuple[str, Json, list[Term]]] = [("", content, [])]
    while pending:
        name, value, owner = pending.pop()
        if isinstance(value, dict):
            fields = [(_name(key), item) for key, item in value.items()]
            owner = [*owner, *read(name), *_identity(fields)][-MOST_OWNER_TERMS:]
            pending += [(key, item, owner) for key, item in reversed(fields)]
        elif isinstance(value, list) and value:
            pending += [(name, item, owner) for item in reversed(value)]
        else:
            about = "".join(f"{term.spelling[:LONGEST_NAME]} " for term in owner)
            outcome = OUTCOMES.get(fold(value[:LONGEST_NAME]), 0) if isinstance(value, str) else 0
            for text, terms, _ in _field(name, value):
                yield Statement(about + text, [*owner, *terms], outcome)


def _name(key: str) -> str:
    key = wording.characters(key[:LONGEST_NAME])
    return key if any(map(str.isdigit, key)) else _WORD_BREAK.sub(" ", key).strip()


def _identity(fields: list[tuple[str, Json]]) -> Iterator[Term]:
    """What tells an object from its neighbours, so that one order's total is not another's."""
    for name, value in fields:
        if name.lower().rpartition(" ")[2] in _NAMING and isinstance(value, str | int | Decimal):
            for term in read(mended(wording.read(f"{name}: {value}").text)):
                yield term if term.kind == "currency" else term._replace(kind="")


def _field(name: str, value: Json) -> Iterator[Statement]:
    value = round(value, 9) if isinstance(value, float) else value
    label, named = (f"{name}: ", read(name)) if name else ("", [])
    if isinstance(value, str) or len(str(value)) > LONGEST_NUMBER:
        text, asides, _ = wording.read(str(value))
        for sentence in dict.fromkeys([*sentences(mended(text)), *asides]):
            yield Statement(label + sentence, [*named, *read(sentence)])
    elif value is True:
        yield Statement(f"{label}yes.", named)
    elif isinstance(value, int | float | Decimal) and value is not False:
        number = figures.quantity(str(value), [Decimal(str(value))], _unit(name))
        yield Statement(f"{label}{value}.", [*named, number])
    elif name:
        yield Statement(f"{label}no.", [term._replace(negated=True) for term in named])


def _unit(name: str) -> str:
    words = fold(name).split()
    if unit := next((word for word in words if word in UNITS), None):
        return unit
    return "$" if words and words[-1] in MONEY_FIELDS else ""
