"""How the tools that are listed now differ from those that a manifest declares."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice

from control_plane.domain.model import Json, JsonObject
from control_plane.domain.schema_shape import tidied
from control_plane.features.tool_import.hint_comments import hints_in
from control_plane.features.tool_import.tool_lists import ListedTool
from control_plane.features.tool_import.yaml_text import inline, lines_of
from control_plane.policy.directory.yaml_file import YamlFile
from control_plane.policy.files import MANIFEST_FILE

_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


@dataclass(frozen=True)
class Change:
    tool: ListedTool
    declared: JsonObject
    differences: dict[str, list[str]]
    """For each key that differs, lines that show all of the difference."""

    @property
    def entry(self) -> JsonObject:
        """The server's part as it is now, and the operator's as it was."""
        kept = {key: it for key, it in self.declared.items() if key not in self.differences}
        return kept | {key: it for key, it in self.tool.entry.items() if key in self.differences}

    @property
    def doubted(self) -> Iterator[str]:
        """Settings that may have rested on a hint which the server has now changed."""
        hints = self.tool.hints
        if "annotations" in self.differences and not hints.get("readOnlyHint"):
            if self.declared.get("authority") == "read":
                yield "authority: read"
            elif self.declared.get("repeatable") and not hints.get("idempotentHint"):
                yield "repeatable: true"


@dataclass(frozen=True)
class Drift:
    new: list[ListedTool]
    changed: list[Change]
    gone: list[str]

    def __bool__(self) -> bool:
        return bool(self.new or self.changed or self.gone)


def drift_of(manifest: str, tools: Sequence[ListedTool], covers: Callable[[str], bool]) -> Drift:
    """`covers` tells the declared tools that would be among `tools` if they were still offered."""
    declared, hints = YamlFile(MANIFEST_FILE, manifest).value.get("tools") or {}, hints_in(manifest)
    offered = {tool.name for tool in tools}
    compared = (
        _compared(tool, declared[tool.name], hints.get(tool.name, {}))
        for tool in tools
        if tool.name in declared
    )
    return Drift(
        new=[tool for tool in tools if tool.name not in declared],
        changed=[change for change in compared if change.differences],
        gone=[name for name in declared if covers(name) and name not in offered],
    )


def _compared(tool: ListedTool, declared: JsonObject, hints: JsonObject) -> Change:
    found = {"description": _reworded(declared.get("description"), tool.description)}
    for key in ("inputSchema", "outputSchema"):
        old = {} if declared.get(key) is None else {key: tidied(declared[key])}
        found[key] = list(_changed("", old, {k: it for k, it in tool.entry.items() if k == key}))
    found["annotations"] = list(_changed("annotations.", hints, tool.hints))
    if tool.repeatable and "repeatable" not in declared and declared["authority"] != "read":
        found["repeatable"] = list(_changed("", {}, {"repeatable": True}))
    return Change(tool, declared, {key: lines for key, lines in found.items() if lines})


def _reworded(*texts: str | None) -> list[str]:
    """By sentence. As for the proxy's pin, spacing does not count."""
    old, new = (_SENTENCE_END.split(" ".join((text or "").split())) for text in texts)
    lines = islice(unified_diff(old, new, n=0), 2, None)
    shown = [f"  {line[0]} {line[1:]}" for line in lines if line[0] in "+-" and line[1:]]
    return ["description", *shown] if shown else []


def _changed(path: str, old: JsonObject, new: JsonObject) -> Iterator[str]:
    for key in old | new:
        before, after = old.get(key, ...), new.get(key, ...)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _changed(f"{path}{inline(key)}.", before, after)
        elif before != after:
            yield from (path + inline(key), *_marked("-", before), *_marked("+", after))


def _marked(sign: str, value: Json) -> list[str]:
    return [] if value is ... else [f"  {sign} {line}" for line in lines_of(value)]
