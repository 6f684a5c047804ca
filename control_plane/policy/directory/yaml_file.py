"""A YAML file that a user wrote: its values, their lines, and its mistakes against a model."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.domain.model import Json, Written
from control_plane.domain.shapes import Shape
from control_plane.domain.text import clip, some_of, suggest
from control_plane.policy.directory.yaml_tree import Node, read_tree

W = TypeVar("W", bound=Written)
Place = Sequence[str | int]

_EXPECTED = {
    "model_type": "a mapping",
    "dict_type": "a mapping",
    "list_type": "a list, such as [a, b]",
    "string_type": "text",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "decimal_type": "a number",
    "decimal_parsing": "a number",
}


class YamlFile:
    def __init__(self, name: str, text: str) -> None:
        """Raises `BadPolicy` if the text is not YAML, or not one JSON value."""
        self.name = name
        self._root = read_tree(name, text)

    @property
    def value(self) -> Json:
        return self._root.to_json()

    def line(self, place: Place) -> int:
        """The line of `place`, or of the nearest thing around it that was written."""
        return self._descend(place)[0].line

    def mistake(self, place: Place, message: str) -> Mistake:
        return Mistake(self.name, self.line(place), f"{_label(place)}{message}")

    def validate(self, model: type[W]) -> W:
        """Raises `BadPolicy` with every mistake, in the order of the file."""
        if self._root.blank:
            raise BadPolicy(Mistake(self.name, None, "This file is empty."))
        blanks: list[Place] = []
        value = _filled(self._root, Shape(model), (), blanks)
        messages = {tuple(place): "This has no value. Give one, or remove it." for place in blanks}
        try:
            validated = model.model_validate(value)
        except ValidationError as error:
            messages = dict(self._explain(error, Shape(model))) | messages
        if messages:
            raise BadPolicy(*sorted(self.mistake(*each) for each in messages.items()))
        return validated

    def _explain(self, error: ValidationError, root: Shape) -> Iterator[tuple[Any, str]]:
        # A union gives an error for each of its members, under a label that is not in the file.
        by_place: dict[Place, list[ErrorDetails]] = {}
        for detail in error.errors(include_url=False):
            location = detail["loc"]
            place = location if detail["type"] == "missing" else self._descend(location)[1]
            by_place.setdefault(place, []).append(detail)
        for place, details in by_place.items():
            yield place, _message(details, place, root)

    def _descend(self, place: Place) -> tuple[Node, Place]:
        node = self._root
        for depth, step in enumerate(place):
            child = node.child(step)
            if child is None:
                return node, place[:depth]
            node = child
        return node, place


def _filled(node: Node, shape: Shape, place: Place, blanks: list[Place]) -> Json:
    """The node's value, where a blank is an empty section or a mistake, but never "not set"."""
    if shape.kind is Any:
        return node.to_json()
    if node.blank:
        if shape.empty() is None:
            blanks.append(place)
        return shape.empty()
    if isinstance(node.content, dict):
        entries = node.content.items()
        return {key: _filled(item, shape.at(key), (*place, key), blanks) for key, item in entries}
    if isinstance(node.content, list):
        items = enumerate(node.content)
        return [_filled(item, shape.at(index), (*place, index), blanks) for index, item in items]
    return node.content


def _message(details: list[ErrorDetails], place: Place, root: Shape) -> str:
    detail = details[-1]
    shown = clip(json.dumps(detail["input"], ensure_ascii=False), 60)
    match detail["type"]:
        case "extra_forbidden":
            keys = list(_shape_at(root, place[:-1]).fields)
            advice = suggest(str(place[-1]), keys) or f" The keys here are {some_of(keys, 20)}."
            return f"This key is unknown.{advice}"
        case "missing":
            return "This is required."
        case "too_short" | "string_too_short" if not detail["input"]:
            return "This is empty. Fill it in, or remove it."
        case "literal_error":
            advice = suggest(str(detail["input"]).lower(), _shape_at(root, place).choices)
            return f"Expected {detail['ctx']['expected']}, not {shown}.{advice}"
        case "value_error":
            return f"{detail['ctx']['error']}."
        case "string_type" if isinstance(detail["input"], int | float):
            return f"Expected text, not {shown}. Put it in quotes."
        case kind if kind in _EXPECTED:
            expected = dict.fromkeys(
                _EXPECTED[d["type"]] for d in details if d["type"] in _EXPECTED
            )
            return f"Expected {' or '.join(expected)}, not {shown}."
    return f"{detail['msg']}, not {shown}."


def _shape_at(shape: Shape, place: Place) -> Shape:
    for step in place:
        shape = shape.at(step)
    return shape


def _label(place: Place) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{clip(step, 60)}" for step in place)
    return f"{''.join(steps).removeprefix('.')}: " if place else ""
