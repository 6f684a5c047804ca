"""The drafts of JSON Schema that a tool may use, each with our keywords in place."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from numbers import Number
from typing import Any

import jsonschema
from jsonschema.validators import extend
from referencing import Registry, Specification
from referencing.jsonschema import DRAFT202012, specification_with

from control_plane.detect.schemas import keywords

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
# Keywords that later drafts dropped. Schemas that name no draft still use them.
_RETIRED = {
    "additionalItems": keywords.additional_items,
    "dependencies": jsonschema.Draft7Validator.VALIDATORS["dependencies"],
}
_CAN_REFUSE_NULL = frozenset(
    {"type", "enum", "const", "allOf", "anyOf", "oneOf", "not", "if"}
    | {"$ref", "$dynamicRef", "$recursiveRef"}
)
_DRAFT_URI = re.compile(
    r"https?://(?:(?:www\.)?json-schema\.org/(?:draft[-/]0?(?P<draft>[-0-9]+)/)?schema"
    r"|spec\.openapis\.org/oas/3\.[12]/dialect/[-\w]+)/?#*"
)
# A registry of our own cannot fetch; the library's default one would.
_METASCHEMAS: Registry[Any] = jsonschema.validators.SPECIFICATIONS  # type: ignore[attr-defined]


class Dialect:
    def __init__(
        self, stock: Any, specification: Specification[Any] | None = None, **own: keywords.Keyword
    ) -> None:
        self.uri: str = stock.META_SCHEMA["$schema"].rstrip("#")
        self.specification = specification or specification_with(self.uri)
        self._stock = stock
        checks = {name: _KEYWORDS.get(name, check) for name, check in stock.VALIDATORS.items()}
        for name in _CAN_REFUSE_NULL & checks.keys():
            checks[name] = keywords.unless_nullable(checks[name])
        self._class: Any = extend(  # type: ignore[no-untyped-call]
            stock,
            checks | _RETIRED | own,
            type_checker=stock.TYPE_CHECKER.redefine("number", _is_number),
        )
        # The stock method goes back to the stock keywords wherever it meets a `$schema`.
        self._class.evolve = lambda validator, **changes: self._evolve(validator, **changes)

    def validator(self, schema: Any) -> Any:
        root = self.specification.create_resource(schema)
        return self._class(schema, _resolver=_METASCHEMAS.resolver_with_root(root))

    def rules_for(self, schema: dict[str, Any]) -> dict[str, Any]:
        """The `keyword_rules` that hold for this schema."""
        if self is LATEST and isinstance(schema.get("items"), list):
            older = DRAFT_2019.keyword_rules
            return self.keyword_rules | {name: older[name] for name in ("items", "additionalItems")}
        return self.keyword_rules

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


def _subresources(schema: Any) -> Iterator[Any]:
    for held in DRAFT202012.subresources_of(schema):
        if isinstance(held, list):
            yield from held
            yield schema.get("additionalItems", True)
        else:
            yield held


# How references find their way through draft 2020-12, where `items` may be a list all the same.
_WITH_ITEM_LISTS: Specification[Any] = Specification(  # type: ignore[call-arg]
    name=DRAFT202012.name,
    id_of=lambda schema: None if isinstance(schema, list) else DRAFT202012.id_of(schema),
    subresources_of=_subresources,
    anchors_in=lambda _, schema: DRAFT202012.anchors_in(schema),
    maybe_in_subresource=DRAFT202012.maybe_in_subresource,
)

LATEST = Dialect(jsonschema.Draft202012Validator, _WITH_ITEM_LISTS, items=keywords.items)
DRAFT_2019 = Dialect(jsonschema.Draft201909Validator)
DRAFT_4 = Dialect(jsonschema.Draft4Validator)
DIALECTS = {
    "2020-12": LATEST,
    "2019-09": DRAFT_2019,
    "7": Dialect(jsonschema.Draft7Validator),
    "6": Dialect(jsonschema.Draft6Validator),
    "4": DRAFT_4,
}


def dialect_of(schema: Any, default: Dialect) -> Dialect | None:
    """The dialect that a schema declares or inherits, or None if it declares an unknown one."""
    if not isinstance(schema, dict) or "$schema" not in schema:
        return default
    uri = _DRAFT_URI.fullmatch(str(schema["$schema"]))
    return DIALECTS.get(uri["draft"] or "2020-12") if uri else None
