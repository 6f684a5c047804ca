"""What other drafts and generators write, put as the draft in force would have it.

Only what that draft would refuse or ignore is changed, and no subschema moves, since a `$ref` may
point at it. `nullable` and `items: [A, B]` therefore stay, and the keywords understand them.
"""

import operator
from contextlib import suppress
from typing import Any

from control_plane.detect.schemas.dialects import DRAFT_4, Dialect
from control_plane.domain.schema_shape import COUNTS

# A limit that is null, such as a blank `maximum:` in YAML, stays a mistake.
_MAY_BE_NULL = frozenset(
    {"required", "properties", "$defs", "definitions"}
    | {"$schema", "$comment", "title", "description", "examples", "format"}
)
_BOUNDS = (
    ("minimum", "exclusiveMinimum", operator.ge),
    ("maximum", "exclusiveMaximum", operator.le),
)


def drop_blanks(schema: dict[str, Any]) -> None:
    for keyword in _MAY_BE_NULL & schema.keys():
        if schema[keyword] in (None, []):  # PHP writes an empty object as []
            del schema[keyword]


def respell(schema: dict[str, Any], dialect: Dialect) -> None:
    """Changes the schema's own keywords in place, and takes `required` from its properties."""
    if "$schema" in schema:
        schema["$schema"] = dialect.uri
    if schema.get("x-nullable") is True:  # Swagger 2
        schema.setdefault("nullable", True)
    _gemini_values(schema)
    _exclusive_bounds(schema, as_flags=dialect is DRAFT_4)
    _required_flags(schema)
    if "$anchor" in dialect.keyword_rules:
        _fragment_id(schema)


def _gemini_values(schema: dict[str, Any]) -> None:
    """Types in capitals, and counts as strings."""
    if isinstance(name := schema.get("type"), str) and name.isupper():
        schema["type"] = name.lower()
    for keyword in COUNTS & schema.keys():
        if isinstance(count := schema.get(keyword), str):
            with suppress(ValueError):
                schema[keyword] = int(count)


def _exclusive_bounds(schema: dict[str, Any], *, as_flags: bool) -> None:
    """In draft 4 and OpenAPI 3.0 they are flags on `minimum` and `maximum`; later, numbers."""
    for inclusive, exclusive, is_as_tight in _BOUNDS:
        value: Any = schema.get(exclusive)
        bound: Any = schema.get(inclusive, value)
        if value is False:
            del schema[exclusive]
        elif value is True and not as_flags and _is_number(bound):
            schema[exclusive] = schema.pop(inclusive)
        elif as_flags and _is_number(value) and _is_number(bound):
            wins = is_as_tight(value, bound)
            schema |= {inclusive: value if wins else bound, exclusive: wins}


def _required_flags(schema: dict[str, Any]) -> None:
    """In draft 3, a property says `required: true` of itself."""
    if schema.get("required") is False:
        del schema["required"]
    properties, names = schema.get("properties"), schema.get("required", [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return
    for name, subschema in properties.items() if isinstance(properties, dict) else ():
        if isinstance(subschema, dict) and subschema.get("required") is True:
            del subschema["required"]
            names.append(name)
    if names:
        schema["required"] = list(dict.fromkeys(names))


def _fragment_id(schema: dict[str, Any]) -> None:
    """Until 2019-09, `$id` could be an anchor, or repeat the subschema's own pointer."""
    if isinstance(name := schema.get("$id"), str) and name.startswith("#") and name != "#":
        del schema["$id"]
        if "/" not in name:
            schema.setdefault("$anchor", name[1:])


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)
