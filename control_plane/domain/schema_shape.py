"""Where a JSON Schema keeps its subschemas, and one form for a schema that a tool list gives."""

import re

from control_plane.domain.model import Json

# Keywords whose subschemas apply to the same value as the schema that holds them.
IN_PLACE = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
)
BY_NAME = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
WITH_SUBSCHEMAS = (
    IN_PLACE
    | BY_NAME
    | {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"}
)
COUNTS = frozenset(
    end + what for end in ("min", "max") for what in ("Length", "Items", "Properties")
)

_NEVER_NULL = (
    WITH_SUBSCHEMAS
    | COUNTS
    | {"$schema", "$id", "$ref", "$comment", "title", "description", "examples", "format"}
    | {"type", "nullable", "enum", "required", "pattern", "uniqueItems", "multipleOf"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
    | {"deprecated", "readOnly", "writeOnly"}
)
_FROM_SNAKE_CASE = {re.sub("([A-Z])", r"_\1", keyword).lower(): keyword for keyword in _NEVER_NULL}


def tidied(schema: Json) -> Json:
    """Undoes what dumping an SDK's objects does: unset keywords as null, and `any_of`."""
    if isinstance(schema, list):
        return list(map(tidied, schema))
    if not isinstance(schema, dict):
        return schema
    tidy: dict[str, Json] = {}
    for key, value in schema.items():
        keyword: str = _FROM_SNAKE_CASE.get(key) or key
        if keyword in schema:  # both spellings are there, and neither may replace the other
            keyword = key
        if keyword in BY_NAME and isinstance(value, dict):
            tidy[keyword] = {name: tidied(subschema) for name, subschema in value.items()}
        elif value is not None or keyword not in _NEVER_NULL:
            tidy[keyword] = tidied(value) if keyword in WITH_SUBSCHEMAS else value
    return tidy
