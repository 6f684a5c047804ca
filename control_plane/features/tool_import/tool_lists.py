"""The tool lists of OpenAI, Anthropic, Gemini and MCP, as entries for the manifest."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from control_plane.detect.schemas.argument_schema import ArgumentSchema, BadSchema
from control_plane.domain.errors import BadPolicy, Malformed, Mistake
from control_plane.domain.manifest import Authority
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.schema_shape import tidied
from control_plane.domain.text import clip, some_of, storable
from control_plane.policy.directory.json_file import JsonFile

_WRAPPERS = (
    "result",
    "tools",
    "functions",
    "tool",
    "function",
    "functionDeclarations",
    "function_declarations",
)
_SCHEMA_KEYS = (
    "inputSchema",
    "input_schema",
    "parameters",
    "parametersJsonSchema",
    "parameters_json_schema",
)
_NO_ARGUMENTS = {"type": "object", "additionalProperties": False}
_LONGEST_NAME = 200


@dataclass(frozen=True)
class ListedTool:
    name: str
    description: str | None
    schema: Json
    hints: dict[str, bool] = field(compare=False)
    """What an MCP server says of its own tool. Nothing obliges it to be truthful."""
    output_schema: JsonObject | None = None
    authority: Authority = "execute"
    repeatable: bool = False

    @property
    def entry(self) -> JsonObject:
        """No list says what a tool can do, or who writes its output, so assume the worst."""
        entry = {
            "description": self.description or None,
            "authority": self.authority,
            "repeatable": self.repeatable or None,
            "output": "untrusted",
            "inputSchema": self.schema,
            "outputSchema": self.output_schema,
        }
        return {key: value for key, value in entry.items() if value is not None}


@dataclass(frozen=True)
class ToolList:
    tools: list[ListedTool]
    notes: list[str]
    """What was left out, and why."""
    prefixes: tuple[str, ...] = ("",)
    """It speaks for the tools whose names start with one of these."""
    is_partial: bool = False
    """A server could not be asked."""


def read_tool_list(file: str, text: str) -> ToolList:
    """From JSON or JSON Lines."""
    try:
        return tools_in(list(_documents(file, text)))
    except Malformed as error:
        raise Malformed(f"{file}: {error}") from None


def tools_in(listing: Json) -> ToolList:
    notes: list[str] = []
    by_name: dict[str, list[ListedTool | None]] = {}
    for number, item in enumerate(_items(listing, notes), start=1):
        name, tool = _name(item), None
        try:
            tool = _tool(item, number)
        except Malformed as error:
            notes.append(f"Skipped {name or f'tool {number}'}: {error}")
        if name:
            by_name.setdefault(name, []).append(tool)
    if not any(map(any, by_name.values())):
        raise Malformed("\n".join(["There are no tools to import.", *notes]))
    disputed = [name for name, same in by_name.items() if any(t != same[0] for t in same)]
    notes += (f"Skipped {name}: different tools have this name. Keep one." for name in disputed)
    firsts = (same[0] for name, same in by_name.items() if name not in disputed)
    return ToolList(list(filter(None, firsts)), notes)


def _documents(file: str, text: str) -> Iterator[Json]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and not _is_json(lines[0][1]):
        lines = [(1, text)]
    for number, line in lines:
        try:
            yield JsonFile(file, line).value
        except BadPolicy as error:
            [mistake] = error.mistakes
            at = number + (mistake.line or 1) - 1
            raise BadPolicy(Mistake(file, at, mistake.message)) from None


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _items(value: Json, notes: list[str]) -> Iterator[Json]:
    if isinstance(value, list):
        for item in value:
            yield from _items(item, notes)
    elif not isinstance(value, dict):
        yield value
    elif "error" in value and "jsonrpc" in value:
        raise Malformed(f"This is the server's error, not its tools: {clip(str(value['error']))}")
    elif not _schemas(value) and (wrappers := [k for k in _WRAPPERS if value.get(k) is not None]):
        if value.get("nextCursor") is not None:
            notes.append("A list here has a nextCursor. Import its later pages too.")
        yield from _items([value[key] for key in wrappers], notes)
    else:
        yield value


def _name(item: Json) -> str | None:
    name = item.get("name") if isinstance(item, dict) else None
    is_usable = isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME and name == storable(name)
    return name if is_usable else None


def _tool(item: Json, number: int) -> ListedTool:
    if not isinstance(item, dict):
        raise Malformed(f"Expected a tool or a list of tools, not {clip(repr(item), 60)}.")
    if item.get("type") not in (None, "function") and not _schemas(item):
        kind = clip(str(item["type"]))
        raise Malformed(f"A {kind} tool is built in or takes free text, so it has no schema.")
    if item.get("name") is None:
        raise Malformed(f"Tool {number} has no name. Its keys are: {some_of(map(clip, item))}.")
    if not (name := _name(item)):
        raise Malformed(f"The name of tool {number} must be 1 to {_LONGEST_NAME} characters.")
    if not isinstance(description := item.get("description"), str | None):
        raise Malformed(f"The description of {name} must be text.")
    if "*" in name:
        raise Malformed("A grant would take the * in its name for a pattern.")
    if not isinstance(output := item.get("outputSchema", item.get("output_schema")), dict | None):
        raise Malformed(f"The outputSchema of {name} must be an object.")
    description = description and storable(description)
    return ListedTool(name, description, _schema(item), _hints(item), tidied(output))


def _schemas(item: JsonObject) -> list[Json]:
    return [item[key] for key in _SCHEMA_KEYS if item.get(key) is not None]


def _schema(item: JsonObject) -> Json:
    # OpenAI lets a function leave `parameters` out. Another key may be a schema, misnamed.
    given = {key for key, value in item.items() if value is not None}
    is_bare = given <= {"type", "name", "description", "strict"}
    schemas = _schemas(item) or ([_NO_ARGUMENTS] if is_bare else [])
    if len(schemas) != 1:
        raise Malformed(
            f"{item['name']} needs exactly one of {', '.join(_SCHEMA_KEYS)}. "
            f"Its keys are: {some_of(map(clip, item))}."
        )
    schema = tidied(schemas[0])
    try:
        ArgumentSchema(schema)
    except BadSchema as error:
        raise Malformed(f"The schema of {item['name']} cannot be used: {error}") from None
    return schema


def _hints(item: JsonObject) -> dict[str, bool]:
    annotations = item.get("annotations")
    pairs = annotations.items() if isinstance(annotations, dict) else ()
    return {key: value for key, value in pairs if isinstance(value, bool)}
