"""The drafts of JSON Schema that a tool may use, each with our keywords in place."""

import math
from functools import cached_property
from numbers import Number
from typing import Any

import jsonschema
from jsonschema.validators import extend
from referencing import Registry
from referencing.jsonschema import specification_with

from control_plane.facts import schema_keywords as keywords

_KEYWORDS = {
    "additionalProperties": keywords.additional_properties,
    "multipleOf": keywords.multiple_of,
    "pattern": keywords.pattern,
    "patternProperties": keywords.pattern_properties,
    "properties": keywords.properties,
    "required": keywords.required,
    "unevaluatedItems": keywords.unevaluated_items,
    "unevaluatedProperties": keywords.unevaluated_properties,
    "uniqueItems": keywords.unique_items,
}


class Dialect:
    def __init__(self, stock: Any) -> None:
        self.uri: str = stock.META_SCHEMA["$schema"].rstrip("#")
        self.specification = specification_with(self.uri)
        self._stock = stock
        self._class: Any = extend(  # type: ignore[no-untyped-call]
            stock,
            {name: check for name, check in _KEYWORDS.items() if name in stock.VALIDATORS},
            type_checker=stock.TYPE_CHECKER.redefine("number", _is_number),
        )
        # The stock method goes back to the stock keywords wherever it meets a `$schema`.
        self._class.evolve = lambda validator, **changes: self._evolve(validator, **changes)

    def validator(self, schema: Any) -> Any:
        # An empty registry adds nothing to the bundled metaschemas; the default one would fetch.
        return self._class(schema, registry=Registry())

    def applies(self, keyword: str) -> bool:
        return keyword in self._stock.VALIDATORS

    def enter(self, resolver: Any, subschema: Any) -> Any:
        """The resolver for references in a subschema, whose `$id` may move the base URI."""
        if isinstance(subschema, bool):
            return resolver
        return resolver.in_subresource(self.specification.create_resource(subschema))

    @cached_property
    def keyword_rules(self) -> dict[str, Any]:
        """For each keyword, a validator of its value that does not look into subschemas.

        This is the metaschema with its references resolved once. Applied as published, it looks
        up seven vocabularies for every subschema, and takes milliseconds for one small tool.
        """
        root = self._stock.META_SCHEMA
        resolver = self.validator(root)._resolver
        parts = [resolver.lookup(ref) for ref in ("#", *(p["$ref"] for p in root.get("allOf", [])))]
        return {
            keyword: self._stock(self._inlined(rule, part.resolver))
            for part in parts
            for keyword, rule in part.contents["properties"].items()
        }

    def _inlined(self, rule: Any, resolver: Any) -> Any:
        if isinstance(rule, list):
            return [self._inlined(item, resolver) for item in rule]
        if not isinstance(rule, dict):
            return rule
        if "$dynamicRef" in rule or "$recursiveRef" in rule or rule.get("$ref") == "#":
            return {"type": self._stock.META_SCHEMA["type"]}
        inlined = {key: self._inlined(item, resolver) for key, item in rule.items()}
        if reference := inlined.pop("$ref", None):
            target = resolver.lookup(reference)
            inlined |= self._inlined(target.contents, target.resolver)
        return inlined

    def _evolve(self, validator: Any, *, schema: Any, _resolver: Any = None) -> Any:
        keywords.seconds_left()  # every subschema comes through here, so nothing outruns the limit
        dialect = dialect_of(schema, self) or self
        resolver = _resolver or self.enter(validator._resolver, schema)
        return dialect._class(schema, _resolver=resolver)


def _is_number(_checker: Any, value: Any) -> bool:
    """NaN fails every comparison, so as a number it would slip past `maximum`."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, Number) and not isinstance(value, bool)


LATEST = Dialect(jsonschema.Draft202012Validator)
DIALECTS = (
    LATEST,
    Dialect(jsonschema.Draft201909Validator),
    Dialect(jsonschema.Draft7Validator),
    Dialect(jsonschema.Draft6Validator),
    Dialect(jsonschema.Draft4Validator),
)
_BY_URI = {dialect.uri: dialect for dialect in DIALECTS}


def dialect_of(schema: Any, default: Dialect) -> Dialect | None:
    """The dialect that a schema declares or inherits, or None if it declares an unknown one."""
    if not isinstance(schema, dict) or "$schema" not in schema:
        return default
    return _BY_URI.get(str(schema["$schema"]).rstrip("#"))
