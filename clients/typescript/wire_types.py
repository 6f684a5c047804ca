"""Writes src/wire.ts from schemas/. It is Python so that `make schemas` needs no Node."""

import json
from pathlib import Path
from typing import Any

SCHEMAS = Path(__file__).parents[2] / "schemas"
TARGET = Path(__file__).parent / "src/wire.ts"

_USED = ("request.*", "response.*", "trace.*")
_HEADER = "// Generated from schemas/ by `make schemas`. Do not edit.\n"


def generate() -> str:
    declared: dict[str, str] = {}
    for file in sorted(file for pattern in _USED for file in SCHEMAS.glob(pattern)):
        schema = json.loads(file.read_text(encoding="utf-8"))
        for model in (schema, *schema.get("$defs", {}).values()):
            text = _interface(model)
            if declared.setdefault(model["title"], text) != text:
                raise ValueError(f"{file.name} has another model named {model['title']}")
    return "\n".join([_HEADER, *(declared[name] for name in sorted(declared))])


def _interface(model: dict[str, Any]) -> str:
    fields = (
        f"{_comment(field, '  ')}  {name}{'' if name in model.get('required', ()) else '?'}: "
        f"{_type(field)};\n"
        for name, field in model["properties"].items()
    )
    return f"{_comment(model)}export interface {model['title']} {{\n{''.join(fields)}}}\n"


def _comment(schema: dict[str, Any], indent: str = "") -> str:
    text = " ".join(schema.get("description", "").split()).replace("*/", "*\\/")
    return f"{indent}/** {text} */\n" if text else ""


def _type(schema: Any) -> str:
    match schema:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2]
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": choices}:
            types = dict.fromkeys(map(_type, choices))
            return "unknown" if "unknown" in types else " | ".join(types)
        case {"type": "array", "items": items}:
            return f"({item})[]" if "|" in (item := _type(items)) else f"{item}[]"
        case {"type": "object", "additionalProperties": values}:
            return f"Record<string, {_type(values)}>"
        case {"type": "integer"}:
            return "number"
        case {"type": "string" | "number" | "boolean" | "null" as name}:
            return str(name)
    if schema is True or schema.keys() <= {"title", "description", "default"}:
        return "unknown"
    raise ValueError(f"no TypeScript type is known for {schema}")


if __name__ == "__main__":
    TARGET.write_text(generate(), encoding="utf-8")
