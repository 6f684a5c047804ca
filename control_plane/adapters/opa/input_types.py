"""The type of `input`, for OPA's checker. In Rego a misspelt field is undefined, not an error."""

import json
from collections.abc import Iterable
from functools import cache

from control_plane.domain.decisions import Boundary
from control_plane.domain.model import JsonObject
from control_plane.proposals.kinds import INPUTS

# OPA takes an object without properties to be open, and this is a name that nobody writes.
_NO_ARGUMENTS = [""]


def boundary_schemas(arguments: Iterable[str]) -> dict[str, JsonObject]:
    names = sorted(filter(str.isprintable, arguments))  # the rest would not survive METADATA
    properties: JsonObject = {name: {} for name in names or _NO_ARGUMENTS}
    schemas: dict[str, JsonObject] = {}
    for boundary in INPUTS:
        schema = schemas[boundary] = json.loads(_generated(boundary))
        for definition in schema["$defs"].values():
            _unwrap_optional_objects(definition.get("properties", {}))
        if call := schema["$defs"].get("CallFacts"):
            call["properties"]["arguments"] = {"type": "object", "properties": properties}
    return schemas


@cache
def _generated(boundary: Boundary) -> str:
    return json.dumps(INPUTS[boundary].model_json_schema(mode="serialization"))


def _unwrap_optional_objects(properties: JsonObject) -> None:
    """OPA reads "this or null" as "anything", and would check none of the object's fields."""
    for name, field in properties.items():
        match field.get("anyOf"):
            case [{"$ref": _} as inner, {"type": "null"}]:
                properties[name] = inner


def union(schemas: Iterable[JsonObject]) -> JsonObject:
    """For helpers, which any boundary may call. A shared field has one type everywhere."""
    merged: JsonObject = {"type": "object", "properties": {}, "$defs": {}}
    for schema in schemas:
        merged["properties"] |= schema["properties"]
        merged["$defs"] |= schema["$defs"]
    return merged


def binding(package: str, schema: JsonObject) -> str:
    """A Rego file that gives `input` this type in every package under `package`."""
    schemas = json.dumps([{"input": schema}], ensure_ascii=False)
    return f"# METADATA\n# scope: subpackages\n# schemas: {schemas}\npackage {package}\n"
