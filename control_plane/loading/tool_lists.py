"""The tool lists of OpenAI, Anthropic and MCP, as entries for the manifest."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from control_plane.core.errors import BadPolicy, Malformed, Mistake
from control_plane.core.model import Json, JsonObject
from control_plane.core.text import clip, some_of, storable
from control_plane.facts.argument_schema import ArgumentSchema, BadSchema
from control_plane.loading.json_file import JsonFile

_WRAPPERS = ("result", "tools", "functions", "tool", "function")
_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_NO_ARGUMENTS = {"type": "object", "additionalProperties": False}
_LONGEST_NAME = 200


@dataclass(frozen=True)
class ListedTool:
    name: str
    description: str | None
    schema: Json
    hints: dict[str, bool] = field(compare=False)
    """What an MCP server says of its own tool. Nothing obliges it to be truthful."""

    @property
    def entry(self) -> JsonObject:
        """No list says what a tool can do, or who writes its output, so assume the worst."""
        described = {"description": self.description} if self.description else {}
        cautious = {"authority": "execute", "output": "untrusted"}
        return described | cautious | {"inputSchema": self.schema}


@dataclass(frozen=True)
class ToolList:
    tools: list[ListedTool]
    notes: list[str]
    """What was left out, and why."""


def read_tool_list(file: str, text: str) -> ToolList:
    """From JSON or JSON Lines."""
    try:
        return tools_in(list(_documents(file, text)))
    except Malformed as error:
        raise Malformed(f"{file}: {error}") from None


def tools_in(listing: Json) -> ToolList:
    notes: list[str] = []
    by_name: dict[str, list[ListedTool]] = {}
    for number, item in enumerate(_items(listing, notes), start=1):
        if item.get("type", "function") != "function" and not _schemas(item):
            name = clip(str(item.get("name", item["type"])))
            notes.append(f"Skipped {name}: it is built in or takes free text, so it has no schema.")
        else:
            tool = _tool(item, number)
            by_name.setdefault(tool.name, []).append(tool)
    if not by_name:
        raise Malformed(" ".join(["There are no tools to import.", *notes]))
    disputed = [name for name, same in by_name.items() if any(t != same[0] for t in same)]
    notes += (f"Skipped {name}: different tools have this name. Keep one." for name in disputed)
    return ToolList([same[0] for name, same in by_name.items() if name not in disputed], notes)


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


def _items(value: Json, notes: list[str]) -> Iterator[JsonObject]:
    if isinstance(value, list):
        for item in value:
            yield from _items(item, notes)
    elif not isinstance(value, dict):
        raise Malformed(f"Expected a tool or a list of tools, not {clip(repr(value), 60)}.")
    elif "error" in value and "jsonrpc" in value:
        raise Malformed(f"This is the server's error, not its tools: {clip(str(value['error']))}")
    elif not _schemas(value) and (wrappers := [k for k in _WRAPPERS if value.get(k) is not None]):
        if value.get("nextCursor"):
            notes.append("A list here has a nextCursor. Import its later pages too.")
        yield from _items([value[key] for key in wrappers], notes)
    else:
        yield value


def _tool(item: JsonObject, number: int) -> ListedTool:
    name, description = item.get("name"), item.get("description")
    if name is None:
        raise Malformed(f"Tool {number} has no name. Its keys are: {some_of(map(clip, item))}.")
    if not isinstance(name, str) or not 0 < len(name) <= _LONGEST_NAME or name != storable(name):
        raise Malformed(f"The name of tool {number} must be 1 to {_LONGEST_NAME} characters.")
    if not isinstance(description, str | None):
        raise Malformed(f"The description of {name} must be text.")
    return ListedTool(name, description and storable(description), _schema(item), _hints(item))


def _schemas(item: JsonObject) -> list[Json]:
    return [item[key] for key in _SCHEMA_KEYS if item.get(key) is not None]


def _schema(item: JsonObject) -> Json:
    # OpenAI lets a function leave `parameters` out. Another key may be a schema, misnamed.
    is_bare = item.keys() <= {"type", "name", "description", "strict", "parameters"}
    schemas = _schemas(item) or ([_NO_ARGUMENTS] if is_bare else [])
    if len(schemas) != 1:
        raise Malformed(
            f"{item['name']} needs exactly one of {', '.join(_SCHEMA_KEYS)}. "
            f"Its keys are: {some_of(map(clip, item))}."
        )
    try:
        ArgumentSchema(schemas[0])
    except BadSchema as error:
        raise Malformed(f"The schema of {item['name']} cannot be used: {error}") from None
    return schemas[0]


def _hints(item: JsonObject) -> dict[str, bool]:
    annotations = item.get("annotations")
    pairs = annotations.items() if isinstance(annotations, dict) else ()
    return {key: value for key, value in pairs if isinstance(value, bool)}
