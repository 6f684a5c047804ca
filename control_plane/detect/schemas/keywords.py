"""The JSON Schema keywords whose stock implementation can stall, rounds, or knows only one draft.

`jsonschema` matches patterns with `re`, which has no time limit and no `\\p{...}`; it compares
array items pairwise; and it divides floats, so that 19.99 is no multiple of 0.01.
"""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

from jsonschema import Draft201909Validator, Draft202012Validator, ValidationError
from referencing.jsonschema import lookup_recursive_ref

from control_plane.detect.schemas.patterns import compile_pattern

Errors = Iterator[ValidationError]
Keyword = Callable[[Any, Any, Any, Any], Iterable[ValidationError] | None]

# Keywords are called by the library, which has no way to hand them an argument.
deadline: ContextVar[float] = ContextVar("deadline")


def seconds_left() -> float:
    left = deadline.get() - time.thread_time()
    if left <= 0:
        raise TimeoutError
    return left


def unless_nullable(keyword: Keyword) -> Keyword:
    """OpenAPI's `nullable: true` lets null past every keyword beside it, as generators mean it."""

    def check(validator: Any, value: Any, instance: Any, schema: Any) -> Any:
        if instance is None and schema.get("nullable") is True:
            return None
        return keyword(validator, value, instance, schema)

    return check


def items(validator: Any, value: Any, instance: Any, schema: Any) -> Any:
    """Draft 2020-12's keyword, which also takes the list of earlier drafts."""
    draft = Draft201909Validator if isinstance(value, list) else Draft202012Validator
    return draft.VALIDATORS["items"](validator, value, instance, schema)


def additional_items(validator: Any, subschema: Any, instance: Any, schema: Any) -> Any:
    if not isinstance(schema.get("items"), list):
        return None
    return Draft201909Validator.VALIDATORS["additionalItems"](
        validator, subschema, instance, schema
    )


def pattern(validator: Any, source: str, instance: Any, _schema: Any) -> Errors:
    if isinstance(instance, str) and not _matches(source, instance):
        yield ValidationError("no match")


def multiple_of(validator: Any, divisor: float, instance: Any, _schema: Any) -> Errors:
    if validator.is_type(instance, "number") and _as_written(instance) % _as_written(divisor):
        yield ValidationError("not a multiple")


def unique_items(validator: Any, unique: bool, instance: Any, _schema: Any) -> Errors:
    if unique and isinstance(instance, list):
        seen: set[Hashable] = set()
        for index, item in enumerate(instance):
            seconds_left()
            if (identity := _identity(item)) in seen:
                yield ValidationError("repeated", path=[index], instance=item)
            seen.add(identity)


def properties(validator: Any, subschemas: dict[str, Any], instance: Any, _schema: Any) -> Errors:
    if isinstance(instance, dict):
        for name, subschema in subschemas.items():
            if name in instance:
                yield from _apply(validator, subschema, instance, [name])


def pattern_properties(validator: Any, subschemas: Any, instance: Any, _schema: Any) -> Errors:
    if isinstance(instance, dict):
        for source, subschema in subschemas.items():
            names = (name for name in instance if _matches(source, name))
            yield from _apply(validator, subschema, instance, names)


def additional_properties(validator: Any, subschema: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, dict):
        names = (name for name in instance if not _declares(schema, name))
        yield from _apply(validator, subschema, instance, names)


def required(validator: Any, names: list[str], instance: Any, _schema: Any) -> Errors:
    """As the stock keyword, but each error says which name it is about."""
    if isinstance(instance, dict):
        yield from (ValidationError("missing", path=[n]) for n in names if n not in instance)


def unevaluated_properties(validator: Any, subschema: Any, instance: Any, schema: Any) -> Errors:
    if not isinstance(instance, dict):
        return
    names = list(instance)
    for applied in _applied_in_place(validator, instance):
        other = applied.schema
        if "additionalProperties" in other or (
            other is not schema and "unevaluatedProperties" in other
        ):
            return
        names = [name for name in names if not _declares(other, name)]
    yield from _apply(validator, subschema, instance, names)


def unevaluated_items(validator: Any, subschema: Any, instance: Any, schema: Any) -> Errors:
    if not isinstance(instance, list):
        return
    indexes = list(range(len(instance)))
    for applied in _applied_in_place(validator, instance):
        other = applied.schema
        prefix, rest = other.get("prefixItems", []), other.get("items")
        if isinstance(rest, list):  # as draft 2019-09 spells them
            prefix, rest = rest, other.get("additionalItems")
        if rest is not None or (other is not schema and "unevaluatedItems" in other):
            return
        indexes = [index for index in indexes if index >= len(prefix)]
        if "contains" in other and "prefixItems" in applied.VALIDATORS:
            contains = applied.evolve(schema=other["contains"])
            indexes = [index for index in indexes if not contains.is_valid(instance[index])]
    yield from _apply(validator, subschema, instance, indexes)


def _apply(validator: Any, subschema: Any, instance: Any, keys: Iterable[str | int]) -> Errors:
    for key in keys:
        if subschema is False:  # the library's own error would not say where
            yield ValidationError("not allowed", path=[key], instance=instance[key])
        else:
            yield from validator.descend(instance[key], subschema, path=key)


def _applied_in_place(validator: Any, instance: Any) -> Iterator[Any]:
    """This validator, and one for each subschema whose annotations about the instance count."""
    schema = validator.schema
    if isinstance(schema, bool):
        return
    yield validator
    for target in _targets(validator):
        yield from _applied_in_place(target, instance)
    for subschema in _branches(validator, instance):
        yield from _applied_in_place(validator.evolve(schema=subschema), instance)


def _targets(validator: Any) -> Iterator[Any]:
    resolver = validator._resolver
    for keyword in ("$ref", "$dynamicRef", "$recursiveRef"):
        if keyword in validator.schema and keyword in validator.VALIDATORS:
            recursive = keyword == "$recursiveRef"
            reference = validator.schema[keyword]
            target = lookup_recursive_ref(resolver) if recursive else resolver.lookup(reference)
            yield validator.evolve(schema=target.contents, _resolver=target.resolver)


def _branches(validator: Any, instance: Any) -> Iterator[Any]:
    def holds(subschema: Any) -> bool:
        return bool(validator.evolve(schema=subschema).is_valid(instance))

    schema = validator.schema
    # A failed allOf fails the schema anyway; counting it avoids calling its names unknown too.
    yield from schema.get("allOf", [])
    yield from filter(holds, schema.get("anyOf", []) + schema.get("oneOf", []))
    if "if" in schema:
        taken = ("if", "then") if holds(schema["if"]) else ("else",)
        yield from (schema[keyword] for keyword in taken if keyword in schema)
    if isinstance(instance, dict):
        yield from (
            sub for name, sub in schema.get("dependentSchemas", {}).items() if name in instance
        )


def _declares(schema: dict[str, Any], name: str) -> bool:
    return name in schema.get("properties", ()) or any(
        _matches(source, name) for source in schema.get("patternProperties", ())
    )


def _matches(source: str, text: str) -> bool:
    return bool(compile_pattern(source).search(text, timeout=seconds_left()))


def _as_written(number: float) -> Fraction:
    return Fraction(number) if isinstance(number, int) else Fraction(str(number))


def _identity(value: Any) -> Hashable:
    """Equal exactly when JSON Schema says so: 1 is 1.0 but not true, and keys have no order."""
    if isinstance(value, dict):
        return frozenset((key, _identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_identity, value))
    return (bool, value) if isinstance(value, bool) else value
