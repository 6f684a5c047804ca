"""Listed tools as YAML: on their own, or spliced into a manifest whose other text stays as is."""

import copy
import re
from collections.abc import Iterator, Sequence

from control_plane.domain.errors import BadPolicy, Conflict
from control_plane.domain.model import JsonObject
from control_plane.features.tool_import.drift import Drift
from control_plane.features.tool_import.hint_comments import comment_on, with_hints
from control_plane.features.tool_import.tool_lists import ListedTool
from control_plane.features.tool_import.yaml_edit import Outline
from control_plane.features.tool_import.yaml_text import block, inline
from control_plane.policy.directory.yaml_file import YamlFile
from control_plane.policy.files import MANIFEST_FILE

NEW_AGENT = "assistant"
_HEADING = re.compile(r"""(["']?tools["']? *:)(?: +\{ *\})?(\s+#.*|\s*)""")
_CONTENT = re.compile(r"( *)[^\s#]")
_CANNOT_SPLICE = (
    f"The tools cannot be added to {MANIFEST_FILE} without rewriting it. Put `tools:` on a line "
    "of its own with the tools below it, or leave out --into and paste them in."
)
_CANNOT_EDIT = (
    f"Nothing was written: the changes cannot be made to {MANIFEST_FILE} without rewriting it, as "
    "when an anchor shares what changed with another tool. Make them by hand."
)


def tools_block(tools: Sequence[ListedTool]) -> list[str]:
    return ["tools:", *_entries(tools, "  ")] if tools else ["tools: {}"]


def new_manifest(tools: Sequence[ListedTool]) -> str:
    """With one agent, which is granted these tools by name, and so none that is added later."""
    agent = block({NEW_AGENT: {"tools": [tool.name for tool in tools]}})
    heading = "# What your agents may do. Whatever is not declared here is denied."
    lines = [heading, "", "agents:", *(f"  {line}" for line in agent)]
    return "\n".join([*lines, "", *tools_block(tools), ""])


def with_tools(manifest: str, tools: Sequence[ListedTool]) -> str:
    """`manifest` holds none of them yet, and its lines end in `\\n`."""
    file, lines = YamlFile(MANIFEST_FILE, manifest), manifest.removesuffix("\n").split("\n")
    before = file.value
    if "tools" in before:
        _splice(lines, file.line(["tools"]) - 1, tools)
    else:
        lines += ["", *tools_block(tools)]
    text = "\n".join(lines) + "\n"
    added = {tool.name: tool.entry for tool in tools}
    if not _says(text, before | {"tools": (before.get("tools") or {}) | added}):
        raise Conflict(_CANNOT_SPLICE)
    return text


def with_drift(manifest: str, drift: Drift) -> str:
    """With its changed tools as they are now, and without those that are gone or their grants."""
    before = YamlFile(MANIFEST_FILE, manifest).value
    after = copy.deepcopy(before)
    for change in drift.changed:
        after["tools"][change.tool.name] = change.entry
    for name in drift.gone:
        operations = (after["tools"].pop(name).get("operations") or {}).get("values") or {}
        names = {name, *(f"{name}.{operation}" for operation in operations)}
        for agent in (after.get("agents") or {}).values():
            if agent and agent.get("tools"):
                agent["tools"] = [grant for grant in agent["tools"] if grant not in names]
    hints = {change.tool.name: change.tool.hints for change in drift.changed}
    # Hints are taken out meanwhile, so that a rewritten entry cannot leave them to its neighbour.
    text = with_hints(manifest, {name: {} for name in (*hints, *drift.gone)})
    if not _says(text := Outline(text).changed(before, after), after):
        raise Conflict(_CANNOT_EDIT)
    if not _says(text := with_hints(text, hints), after):
        raise Conflict(_CANNOT_EDIT)
    return with_tools(text, drift.new) if drift.new else text


def _splice(lines: list[str], start: int, tools: Sequence[ListedTool]) -> None:
    if not (heading := _HEADING.fullmatch(lines[start])):
        raise Conflict(_CANNOT_SPLICE)
    lines[start] = heading[1] + heading[2]
    margin, end = "", start + 1
    for index, line in enumerate(lines[end:], end):
        if content := _CONTENT.match(line):
            if not content[1]:
                break
            margin = margin or content[1]
        if line.startswith(" ") and line.strip():  # an unindented comment is about what follows
            end = index + 1
    lines[end:end] = [""] * bool(margin) + list(_entries(tools, margin or "  "))


def _entries(tools: Sequence[ListedTool], margin: str) -> Iterator[str]:
    for index, tool in enumerate(tools):
        if index:
            yield ""
        yield f"{margin}{inline(tool.name)}:"
        if tool.hints:
            yield margin * 2 + comment_on(tool.hints)
        yield from (margin * 2 + line for line in block(tool.entry))


def _says(text: str, expected: JsonObject) -> bool:
    """Lines were moved about with no parser, so the parser has the last word."""
    try:
        return bool(YamlFile(MANIFEST_FILE, text).value == expected)
    except BadPolicy:
        return False
