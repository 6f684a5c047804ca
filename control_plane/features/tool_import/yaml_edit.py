"""Changes what a YAML file says, and leaves alone the text of all that stays the same."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events

from control_plane.domain.model import Json, JsonObject
from control_plane.features.tool_import.yaml_text import block

_COMMENT = re.compile("#.*")


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


@dataclass
class Part:
    """Where a value is written, from its key if it has one."""

    start: int
    end: int
    is_block: bool = False
    """It is a mapping or a list, with each of its parts on lines of its own."""
    parts: dict[str | int, "Part"] = field(default_factory=dict)


class Outline:
    """Of valid YAML, whose lines all end in `\\n`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._comments: dict[int, str] = {}
        self._events = self._noting_comments(YAML(typ="safe", pure=True).parse(text))
        self.root = self._part(next(e for e in self._events if isinstance(e, events.NodeEvent)))

    def edited(self, edits: Iterable[Edit]) -> str:
        pieces, reached = [], 0
        for edit in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [self.text[reached : edit.start], edit.text]
            reached = edit.end
        return "".join([*pieces, self.text[reached:]])

    def changed(self, old: JsonObject, new: JsonObject) -> str:
        """Anchors and rare layouts can defeat this, so read the result back."""
        return self.edited(self._in_mapping(self.root, old, new))

    def line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def next_line(self, index: int) -> int:
        return self.text.index("\n", index) + 1

    def margin(self, part: Part) -> str:
        return " " * (part.start - self.line_start(part.start))

    def _in_mapping(self, mapping: Part, old: JsonObject, new: JsonObject) -> Iterator[Edit]:
        for key, value in old.items():
            if (part := mapping.parts.get(key)) and key not in new:
                yield self._without(part)
            elif part and new[key] != value:
                yield from self._in_pair(part, key, value, new[key])
        unwritten = (key for key in new if key not in mapping.parts)  # new, or merged in with `<<`
        if added := {key: new[key] for key in unwritten if key not in old or new[key] != old[key]}:
            margin, at = (
                self.margin(next(iter(mapping.parts.values()))),
                self.next_line(mapping.end),
            )
            yield Edit(at, at, "".join(f"{margin}{line}\n" for line in block(added)))

    def _in_pair(self, part: Part, key: str, old: Json, new: Json) -> Iterator[Edit]:
        if part.is_block and new and isinstance(old, dict) and isinstance(new, dict):
            yield from self._in_mapping(part, old, new)
        elif part.is_block and new and isinstance(old, list) and new == _kept(old, new):
            yield from (self._without(part.parts[n]) for n, it in enumerate(old) if it not in new)
        else:
            comments = [text for at, text in self._comments.items() if part.start < at < part.end]
            lines = [*comments, *block({key: new})]
            yield Edit(part.start, part.end, f"\n{self.margin(part)}".join(lines))

    def _without(self, part: Part) -> Edit:
        return Edit(self.line_start(part.start), self.next_line(part.end))

    def _part(self, event: Any) -> Part:
        start, end = event.start_mark.index, event.end_mark.index
        if not isinstance(event, events.CollectionStartEvent):
            return Part(start, start + len(self.text[start:end].rstrip()))
        part = Part(start, end, is_block=not event.flow_style)
        while not isinstance(first := next(self._events), events.CollectionEndEvent):
            is_key = isinstance(event, events.MappingStartEvent)
            inner = self._part(next(self._events) if is_key else first)
            inner.start, part.end = first.start_mark.index, inner.end
            part.parts[first.value if is_key else len(part.parts)] = inner
        if not part.is_block:
            part.end = first.end_mark.index
        return part

    def _noting_comments(self, stream: Iterable[Any]) -> Iterator[Any]:
        """The parser skips them, so they are in the gaps between its events."""
        reached = 0
        for event in stream:
            for found in _COMMENT.finditer(self.text, reached, event.start_mark.index):
                self._comments[found.start()] = found[0]
            reached = max(reached, event.end_mark.index)
            yield event


def _kept(old: list[Json], new: Json) -> list[Json]:
    return [item for item in old if isinstance(new, list) and item in new]
