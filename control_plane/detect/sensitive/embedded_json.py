"""JSON that is held in a string, read and edited in place.

Working on its tokens keeps the layout, and shows both values of a repeated key, one of which a
parser would drop.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_OPENING = re.compile(r'\s*[\[{"]')
_STRING = re.compile(r'"(?>[^"\\]++|\\.)*+"')
_TOKEN = re.compile(rf"({_STRING.pattern})(\s*+:)?|(?P<number>-?[0-9][0-9.eE+-]*+)|[\[\]{{}}]")
_DECODER = json.JSONDecoder(parse_int=str, strict=False)

# Headers and variables are often listed as `{"name": …, "value": …}`.
LABEL_KEYS = ("name", "key", "Name", "Key", "ParameterKey")
VALUE_KEYS = ("value", "Value", "ParameterValue")


class Scalar(NamedTuple):
    """A key, string or number. `name` is the key that it stands under; a key has none."""

    text: str
    name: str | None
    is_number: bool
    start: int
    end: int
    holder: int
    """Where the object that it is in starts."""


def holds_json(text: str) -> bool:
    if not _OPENING.match(text):
        return False
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def strings(document: str) -> set[str]:
    """Its keys and strings. This is far quicker than `scalars`."""
    if "\\" not in document:
        return set(document.split('"')[1::2])
    return set(map(_unquoted, set(_STRING.findall(document))))


def _unquoted(literal: str) -> str:
    return _DECODER.decode(literal) if "\\" in literal else literal[1:-1]


def scalars(document: str) -> Iterator[Scalar]:
    names, holders = [""], [-1]
    for token in _TOKEN.finditer(document):
        if literal := token[1]:
            text = _unquoted(literal)
            if token[2]:
                names[-1] = text
            yield Scalar(text, None if token[2] else names[-1], False, *token.span(1), holders[-1])
        elif token["number"]:
            yield Scalar(token[0], names[-1], True, *token.span(), holders[-1])
        elif token[0] in "[{":
            names.append(names[-1])
            holders.append(token.start() if token[0] == "{" else holders[-1])
        else:
            names.pop()
            holders.pop()


def labelled_scalars(document: str) -> Iterator[Scalar]:
    """As `scalars`, but the value of a pair comes last, under the name that the pair gives it."""
    labels: dict[int, str] = {}
    values = []
    for scalar in scalars(document):
        if scalar.name in VALUE_KEYS:
            values.append(scalar)
            continue
        if scalar.name in LABEL_KEYS:
            labels[scalar.holder] = scalar.text
        yield scalar
    yield from (value._replace(name=labels.get(value.holder, "")) for value in values)


def rewrite(document: str, edit: Callable[[Scalar], str]) -> str:
    """Replace each scalar that `edit` changes with the JSON string of what it returns."""
    parts, position = [], 0
    for scalar in scalars(document):
        if (edited := edit(scalar)) != scalar.text:
            parts += [document[position : scalar.start], json.dumps(edited, ensure_ascii=False)]
            position = scalar.end
    return "".join(parts) + document[position:]
