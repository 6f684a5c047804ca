"""Validation errors as a model can act on them: where, what was sent, and what would do.

The library's own messages are never used. They quote values in full, secrets included.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from typing import Any

Path = tuple[str | int, ...]
Quote = Callable[[Any], Any]

_VALUE_LENGTH = 80
_RULE_LENGTH = 200
_CHOICES = 20
_NEAR_MISS_CANDIDATES = 1000

_TYPES = {
    "array": "an array",
    "boolean": "true or false",
    "integer": "an integer",
    "null": "null",
    "number": "a number",
    "object": "an object",
    "string": "a string",
}
_DEMANDS = {
    "const": "be {}",
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be greater than {}",
    "exclusiveMaximum": "be less than {}",
    "multipleOf": "be a multiple of {}",
    "minLength": "have a length of at least {}",
    "maxLength": "have a length of at most {}",
    "minItems": "have at least {} item(s)",
    "maxItems": "have at most {} item(s)",
    "minProperties": "have at least {} field(s)",
    "maxProperties": "have at most {} field(s)",
    "contains": "have an item that matches {}",
    "minContains": "have at least {} item(s) of the kind in `contains`",
    "maxContains": "have at most {} item(s) of the kind in `contains`",
    "uniqueItems": "differ from every other item",
    "not": "not match {}",
    "oneOf": "match exactly one of {}",
}
_UNDECLARED = ("additionalProperties", "unevaluatedProperties")
_FORBIDDEN = (None, "properties", "patternProperties", "unevaluatedItems")


def identity(value: Any) -> Any:
    return value


def describe(error: Any, quote: Quote = identity) -> Iterator[str]:
    """One message for an error, or those of the alternative that the value was meant to be."""
    meant = _likely_alternatives(error)
    if len(meant) == 1:
        for inner in meant[0]:
            yield from describe(inner, quote)
        return
    where = _where(error.absolute_path, quote)
    if error.validator == "required":
        yield f"{where} is required but missing.{_misspelling(error, quote)}"
    elif error.validator in _UNDECLARED:
        yield f"{where} is not a known name. {_known_names(error)}"
    else:
        is_name = "propertyNames" in error.absolute_schema_path
        value = _clip(_json(quote(error.instance)), _VALUE_LENGTH)
        sent = f"{where} has the name {value}" if is_name else f"{where} is {value}"
        yield f"{sent}, but must {_demand(error)}.{_near_choice(error)}"


def _demand(error: Any) -> str:
    keyword, rule, schema = error.validator, error.validator_value, error.schema
    if error.context:
        return _either(error)
    if keyword in _FORBIDDEN:
        return "be left out"
    if keyword == "type":
        names = [rule] if isinstance(rule, str) else rule
        nullable = ["null"] if schema.get("nullable") is True else []
        return "be " + " or ".join(_TYPES[name] for name in dict.fromkeys(names + nullable))
    if keyword == "enum":
        return f"be one of {_listed(rule)}"
    if keyword == "pattern":
        return f"match the pattern {_clip(rule, _RULE_LENGTH)}"
    if keyword in ("items", "additionalItems"):
        return f"have at most {len(schema.get('prefixItems', schema['items']) or [])} item(s)"
    if keyword in ("dependentRequired", "dependencies"):
        return _companions(rule, error.instance)
    if keyword in ("minimum", "maximum") and schema.get(f"exclusive{keyword.title()}") is True:
        keyword = f"exclusive{keyword.title()}"  # as draft 4 spells it
    return _DEMANDS.get(keyword, f"satisfy {keyword}: {{}}").format(
        _clip(_json(rule), _RULE_LENGTH)
    )


def _either(error: Any) -> str:
    def demand(inner: Any) -> str:
        place = _where(inner.path, identity)
        if inner.validator == "required" and len(inner.path) == 1:
            return f"have {place}"
        if not inner.path:
            return _demand(inner)
        # Only names that the schema declares are repeated: any other could be a secret.
        if len(inner.path) == 1 and inner.schema_path[1] == "properties":
            return f"have {place} {_demand(inner)}"
        return f"match {_json(error.validator_value[inner.schema_path[0]])}"

    alternatives = _likely_alternatives(error) or _alternatives(error)
    demands = dict.fromkeys(demand(errors[0]) for errors in alternatives)
    return _clip(", or ".join(demands), 2 * _RULE_LENGTH)


def _alternatives(error: Any) -> list[list[Any]]:
    by_index = defaultdict(list)
    for inner in error.context:
        if inner.schema_path:  # the alternative `false` has none, and nothing to suggest
            by_index[inner.schema_path[0]].append(inner)
    return list(by_index.values())


def _likely_alternatives(error: Any) -> list[list[Any]]:
    """The alternatives of anyOf or oneOf that the value's type and tag do not rule out."""

    def rules_out(inner: Any) -> bool:
        if not inner.path:
            return inner.validator in ("type", "const")
        is_tag = inner.validator == "const" or (
            inner.validator == "enum" and len(inner.validator_value) == 1
        )
        return len(inner.path) == 1 and is_tag

    return [errors for errors in _alternatives(error) if not any(map(rules_out, errors))]


def _companions(rule: dict[str, Any], instance: dict[str, Any]) -> str:
    return " and ".join(
        f"have {_listed(missing)} because it has {_json(name)}"
        for name, needed in rule.items()
        if name in instance and isinstance(needed, list)
        if (missing := [each for each in needed if each not in instance])
    )


def _misspelling(error: Any, quote: Quote) -> str:
    declared = {*error.schema.get("properties", ()), *error.validator_value}
    near = _nearest(error.path[-1], (name for name in error.instance if name not in declared))
    return f" Is {_clip(_json(quote(near)), _VALUE_LENGTH)} a misspelling of it?" if near else ""


def _known_names(error: Any) -> str:
    names = list(error.schema.get("properties", ()))
    if near := _nearest(error.path[-1], names):
        return f"Did you mean {_json(near)}?"
    if patterns := list(error.schema.get("patternProperties", ())):
        return f"Leave it out, or use a name that matches {_listed(patterns)}."
    return f"Leave it out; the names are {_listed(names)}." if names else "Leave it out."


def _near_choice(error: Any) -> str:
    if error.validator != "enum" or not isinstance(error.instance, str):
        return ""
    near = _nearest(error.instance, error.validator_value)
    return f" Did you mean {_json(near)}?" if near else ""


def _nearest(word: str, candidates: Iterable[Any]) -> str | None:
    if len(word) > _VALUE_LENGTH:
        return None
    by_lower = {
        candidate.lower(): candidate
        for candidate, _ in zip(candidates, range(_NEAR_MISS_CANDIDATES), strict=False)
        if isinstance(candidate, str)
    }
    near = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.7)
    return by_lower[near[0]] if near else None


def _where(path: Iterable[str | int], quote: Quote) -> str:
    steps = (
        f"[{step}]" if isinstance(step, int) else "." + _clip(str(quote(step)), _VALUE_LENGTH)
        for step in path
    )
    return "".join(steps).removeprefix(".") or "arguments"


def _listed(values: list[Any]) -> str:
    shown = ", ".join(_clip(_json(value), _VALUE_LENGTH) for value in values[:_CHOICES])
    return shown + (f" and {len(values) - _CHOICES} more" if len(values) > _CHOICES else "")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
