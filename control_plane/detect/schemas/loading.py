"""Everything that can be wrong with a schema, found when it is loaded and not in a request."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

import regex
from referencing.exceptions import Unresolvable

from control_plane.detect.schemas.dialects import DIALECTS, LATEST, Dialect, dialect_of
from control_plane.detect.schemas.messages import Path, describe
from control_plane.detect.schemas.patterns import compile_pattern
from control_plane.detect.schemas.spellings import drop_blanks, respell
from control_plane.domain.schema_shape import BY_NAME, IN_PLACE, WITH_SUBSCHEMAS

_MAX_DEPTH = 128
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


class BadSchema(ValueError):
    """A schema that cannot be used. `path` leads to the fault inside it."""

    def __init__(self, message: str, path: Path = ()) -> None:
        super().__init__(message)
        self.path = path


def load(schema: Any) -> Any:
    """A validator for a private copy of the schema."""
    return _Loader().load(schema)


class _Loader:
    def __init__(self) -> None:
        self._paths: dict[int, Path] = {}
        self._checked: set[int] = set()
        self._references: deque[tuple[dict[str, Any], str, Dialect, Any]] = deque()
        self._leads_to: dict[int | str, list[int | str]] = defaultdict(list)

    def load(self, schema: Any) -> Any:
        if not isinstance(schema, dict | bool):
            raise BadSchema("a schema must be an object, true or false")
        schema = self._copy(schema, ())
        if isinstance(schema, bool):
            return LATEST.validator(schema)
        dialect = self._check_keywords(schema, LATEST)
        validator = dialect.validator(schema)
        self._walk(schema, dialect, validator._resolver)
        # Resolving searches the whole document, so it waits until that is known to be sound.
        while self._references:
            self._follow(*self._references.popleft())
        self._refuse_loops()
        return validator

    def _copy(self, value: Any, path: Path) -> Any:
        """Copy, so that each object has one path even where YAML anchors shared it."""
        if len(path) > _MAX_DEPTH:
            raise BadSchema(f"the schema is nested more than {_MAX_DEPTH} levels deep", path)
        if isinstance(value, dict):
            for key in value:
                if not isinstance(key, str):
                    raise BadSchema(f"the key {key!r} is not a string; put it in quotes", path)
            copy = {key: self._copy(item, (*path, key)) for key, item in value.items()}
            self._paths[id(copy)] = path
            return copy
        if isinstance(value, list):
            return [self._copy(item, (*path, index)) for index, item in enumerate(value)]
        if isinstance(value, str | int | None) or (
            isinstance(value, float) and math.isfinite(value)
        ):
            return value
        raise BadSchema(f"{value} is not a JSON value; put it in quotes", path)

    def _check_keywords(self, schema: dict[str, Any], inherited: Dialect) -> Dialect:
        path = self._paths[id(schema)]
        self._checked.add(id(schema))
        drop_blanks(schema)
        dialect = dialect_of(schema, inherited)
        if dialect is None:
            known = ", ".join(each.uri for each in DIALECTS.values())
            message = (
                f"$schema {schema['$schema']!r} is unknown; leave it out or use one of {known}"
            )
            raise BadSchema(message, (*path, "$schema"))
        respell(schema, dialect)
        rules = dialect.rules_for(schema)
        for keyword in filter(rules.__contains__, schema):
            for error in rules[keyword].iter_errors(schema[keyword]):
                error.path.extendleft(reversed((*path, keyword)))
                raise BadSchema(next(describe(error)), tuple(error.path))
        if "pattern" in schema:
            _check_pattern(schema["pattern"], (*path, "pattern"))
        for source in schema.get("patternProperties", ()):
            _check_pattern(source, (*path, "patternProperties", source))
        return dialect

    def _walk(self, schema: dict[str, Any], dialect: Dialect, resolver: Any) -> None:
        for keyword in _REFERENCES:
            if keyword in schema and dialect.applies(keyword):
                self._references.append((schema, keyword, dialect, resolver))
        if anchor := _dynamic_anchor(schema):
            self._leads_to[anchor].append(id(schema))
        for keyword, subschema in _subschemas(schema, dialect):
            if keyword in IN_PLACE:
                self._leads_to[id(schema)].append(id(subschema))
            if id(subschema) not in self._checked:
                inner = self._check_keywords(subschema, dialect)
                self._walk(subschema, inner, dialect.enter(resolver, subschema))

    def _follow(
        self, schema: dict[str, Any], keyword: str, dialect: Dialect, resolver: Any
    ) -> None:
        path = (*self._paths[id(schema)], keyword)
        target = _resolve(resolver, schema[keyword], path)
        if id(target.contents) not in self._paths:  # a boolean, or part of a bundled metaschema
            return
        self._leads_to[id(schema)].append(id(target.contents))
        if keyword != "$ref" and (anchor := _dynamic_anchor(target.contents)):
            self._leads_to[id(schema)].append(anchor)  # it may land on any schema with this anchor
        if id(target.contents) not in self._checked:  # kept under a keyword of no draft
            inner = self._check_keywords(target.contents, dialect)
            self._walk(target.contents, inner, target.resolver)

    def _refuse_loops(self) -> None:
        try:
            TopologicalSorter(self._leads_to).prepare()
        except CycleError as cycle:
            path = max(
                (self._paths[node] for node in cycle.args[1] if node in self._paths), key=len
            )
            raise BadSchema(
                "this reference leads back to itself without moving into a property or an item, "
                "so checking a value would never end",
                path,
            ) from None


def _subschemas(schema: dict[str, Any], dialect: Dialect) -> Iterator[tuple[str, dict[str, Any]]]:
    for keyword, value in schema.items():
        if keyword in WITH_SUBSCHEMAS and keyword in dialect.rules_for(schema):
            held = list(value.values()) if keyword in BY_NAME else value
            for subschema in held if isinstance(held, list) else [held]:
                if isinstance(subschema, dict):
                    yield keyword, subschema


def _dynamic_anchor(schema: dict[str, Any]) -> str | None:
    anchor = schema.get("$dynamicAnchor") or schema.get("$recursiveAnchor")
    return str(anchor) if anchor else None


def _resolve(resolver: Any, reference: Any, path: Path) -> Any:
    try:
        target = resolver.lookup(reference)
    # A pointer through a list or a scalar fails with whatever indexing it raises.
    except (Unresolvable, ValueError, TypeError, AttributeError):
        raise BadSchema(
            f"{reference!r} is not in this schema, and references are never fetched; "
            "put the target under $defs and refer to it as '#/$defs/NAME'",
            path,
        ) from None
    if not isinstance(target.contents, dict | bool):
        raise BadSchema(f"{reference!r} refers to something that is not a schema", path)
    return target


def _check_pattern(source: str, path: Path) -> None:
    try:
        compile_pattern(source)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise BadSchema(f"{source!r} is not a regular expression: {reason}", path) from None
