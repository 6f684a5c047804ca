"""A server's annotations are only its claims, so the manifest keeps them as a comment."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from control_plane.domain.errors import BadPolicy
from control_plane.features.tool_import.yaml_edit import Edit, Outline, Part
from control_plane.features.tool_import.yaml_text import inline
from control_plane.policy.directory.yaml_file import YamlFile

Hints = dict[str, bool]

_LEAD = "# Its server claims, unverified: "
_COMMENT = re.compile(rf"^ *{_LEAD}(\{{.*\}}) *\n", re.MULTILINE)


def comment_on(hints: Hints) -> str:
    return _LEAD + inline(hints)


def hints_in(manifest: str) -> dict[str, Hints]:
    found = {}
    for name, _, comment in _entries(Outline(manifest)):
        with suppress(BadPolicy):  # a comment that was garbled says nothing
            found[name] = YamlFile("", comment[1]).value if comment else {}
    return found


def with_hints(manifest: str, by_tool: Mapping[str, Hints]) -> str:
    outline, edits = Outline(manifest), []
    for name, part, comment in _entries(outline):
        if name in by_tool:
            at, margin = outline.next_line(part.start), outline.margin(part) * 2
            line = f"{margin}{comment_on(by_tool[name])}\n" if by_tool[name] else ""
            edits.append(Edit(*(comment.span() if comment else (at, at)), line))
    return outline.edited(edits)


def _entries(outline: Outline) -> Iterator[tuple[str, Part, re.Match[str] | None]]:
    tools = outline.root.parts.get("tools")
    parts = tools.parts if tools else {}
    ends = [*(part.start for part in parts.values()), len(outline.text)][1:]
    for (name, part), end in zip(parts.items(), ends, strict=True):
        yield str(name), part, _COMMENT.search(outline.text, part.start, end)
