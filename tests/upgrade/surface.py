"""What a release offers, as a set of lines, and what a later release took away.

A line is a name (`GET /runs query.limit`), a type (`… is string`), a value (`… = deny`, or `… = *`
for any), or a demand on the caller (`… requires reason`). Schemas' own names are left out, since
no caller sees them.
"""

import json
from pathlib import Path

PROBE = Path(__file__).with_name("probe.py")


def breaks(released, today):
    """Each line that is gone, and each new demand on something that was already there."""

    def still_holds(line):
        name, _, value = line.partition(" = ")
        return line in today or value == "*" or f"{name} = *" in today or " requires " in line

    demands = (line for line in today - released if " requires " in line)
    return sorted(
        [f"gone: {line}" for line in released if not still_holds(line)]
        + [f"new: {line}" for line in demands if line.partition(" requires ")[0] in released]
    )


def differences(released, today, path=""):
    """Where today's JSON departs from the released. An object may have gained fields."""
    if isinstance(released, dict) and isinstance(today, dict):
        for name, value in released.items():
            if name in today:
                yield from differences(value, today[name], f"{path}.{name}")
            else:
                yield f"{path}.{name} is gone"
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for place, pair in enumerate(zip(released, today, strict=True)):
            yield from differences(*pair, f"{path}[{place}]")
    elif released != today or isinstance(released, bool) != isinstance(today, bool):
        yield f"{path} was {released!r:.200}, and is {today!r:.200}"


def fields(schema, document, path, sent, within=()):
    """`sent` says that the caller writes this value, so that `required` is a demand."""
    yield path
    if not isinstance(schema, dict):
        return
    if (reference := schema.get("$ref")) and reference not in within:
        target = document
        for part in reference.split("/")[1:]:
            target = target[part]
        yield from fields(target, document, path, sent, (*within, reference))

    types = schema.get("type", [])
    for kind in {types} if isinstance(types, str) else set(types):
        if kind != "null":
            yield f"{path} is {'number' if kind == 'integer' else kind}"
    values = [schema["const"]] if "const" in schema else schema.get("enum")
    yield from (f"{path} = {value}" for value in values or ["*"] * (types == "string"))
    choices = [*schema.get("anyOf", []), *schema.get("oneOf", [])]
    # What one of several shapes requires is no demand on those who send another.
    sent = sent and sum(choice != {"type": "null"} for choice in choices) < 2
    if sent:
        yield from (f"{path} requires {name}" for name in schema.get("required", []))

    parts = [(f".{name}", part) for name, part in schema.get("properties", {}).items()]
    parts += [("", part) for part in (*choices, *schema.get("allOf", []))]
    parts += [(".*", part) for part in schema.get("patternProperties", {}).values()]
    parts += [("[]", schema.get("items")), (".*", schema.get("additionalProperties"))]
    for suffix, part in parts:
        if isinstance(part, dict):
            yield from fields(part, document, path + suffix, sent, within)


def routes(openapi):
    lines = set()
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            lines.add(route)
            for parameter in operation.get("parameters", []):
                name = f"{parameter['in']}.{parameter['name']}"
                lines.update(fields(parameter.get("schema"), openapi, f"{route} {name}", True))
                if parameter.get("required"):
                    lines.add(f"{route} requires {name}")
            bodies = {"body": operation.get("requestBody", {})} | operation["responses"]
            for name, body in bodies.items():
                for content in body.get("content", {}).values():
                    schema = content.get("schema")
                    lines.update(fields(schema, openapi, f"{route} {name}", name == "body"))
    return lines


def policy_keys(schemas):
    """The keys of manifests and scenarios, and the fields of the Rego input."""
    lines = set()
    for pattern in ("manifest.*", "scenario.*", "input.*"):
        for file in schemas.glob(pattern):
            schema, name = json.loads(file.read_bytes()), file.name.removesuffix(".schema.json")
            lines.update(fields(schema, schema, name, sent=pattern != "input.*"))
    return lines


def probed(installation, kind):
    return set(json.loads(installation.run("python", "-P", PROBE, kind)))
