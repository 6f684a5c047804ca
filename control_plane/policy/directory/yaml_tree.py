"""YAML text as a tree of JSON values that remember their lines.

It is built from the parser's events, so that an alias is weighed before it is ever expanded.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.domain.model import Json
from control_plane.domain.text import clip, suggest
from control_plane.policy.directory import yaml_scalars

MAX_DEPTH = 128
MAX_ALIASED = 16 * 2**20
"""The most that aliases may add to a file, in characters, counting each value as 16 more."""

_VALUE_SIZE = 16
_TEXT_TAG = "tag:yaml.org,2002:str"


@dataclass(slots=True)
class Node:
    content: Any
    """A scalar, a list of nodes, or nodes by key."""
    line: int
    """In a mapping, the line of its key."""
    size: int = _VALUE_SIZE
    height: int = 0
    blank: bool = False
    """Nothing was written, which is not the same as writing `null`."""

    def to_json(self) -> Json:
        if isinstance(self.content, dict):
            return {key: node.to_json() for key, node in self.content.items()}
        if isinstance(self.content, list):
            return [node.to_json() for node in self.content]
        return self.content

    def child(self, step: str | int) -> "Node | None":
        if isinstance(self.content, list) and isinstance(step, int):
            return self.content[step] if step < len(self.content) else None
        return self.content.get(step) if isinstance(self.content, dict) else None


def read_tree(file: str, text: str) -> Node:
    try:
        # The C parser is faster, but it is YAML 1.1: it refuses `[user:42]` and `{url: http://x}`.
        return _Builder(file, YAML(typ="safe", pure=True).parse(text)).document()
    except MarkedYAMLError as error:
        raise BadPolicy(_syntax_mistake(file, text, error)) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        message = f"The character U+{error.character:04X} is not allowed in YAML. Remove it."
        raise BadPolicy(Mistake(file, line, message)) from None


def _syntax_mistake(file: str, text: str, error: Any) -> Mistake:
    message = f"This is not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f", {error.context} from line {error.context_mark.line + 1}"
        if "\N{NO-BREAK SPACE}" in text[error.context_mark.index : error.problem_mark.index]:
            message += ". Replace the no-break space (U+00A0) there with a plain one"
    if "'\\t'" in error.problem:
        message += ". Use spaces, not tabs"
    if error.context == "while scanning an alias":
        message += '. Put a pattern that starts with * in quotes: "*"'
    return Mistake(file, error.problem_mark.line + 1, f"{message}.")


class _Builder:
    def __init__(self, file: str, stream: Iterator[Any]) -> None:
        self._file = file
        self._events = stream
        self._anchors: dict[str, Node | None] = {}  # None while its value is still being read
        self._aliased = 0

    def document(self) -> Node:
        root = Node(None, 1, blank=True)
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                node = self._node(next(self._events), 0)
                if not (root.blank or node.blank):
                    self._refuse(event, "A second document starts here. Remove the `---`.")
                root = node if root.blank else root
        return root

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        self._check_depth(event, depth)
        if event.tag and not (event.tag == _TEXT_TAG and isinstance(event, events.ScalarEvent)):
            self._refuse(event, f"The tag {clip(event.tag)} is not supported. Write plain values.")
        if event.anchor:
            self._anchors[event.anchor] = None
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event)
        elif isinstance(event, events.SequenceStartEvent):
            node = self._sequence(event, depth + 1)
        else:
            node = self._mapping(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        name = event.anchor
        if name not in self._anchors:
            advice = suggest(name, self._anchors) or " If it is a pattern, put it in quotes."
            self._refuse(event, f"*{clip(name)} names no anchor above it.{advice}")
        node = self._anchors[name]
        if node is None:
            self._refuse(event, f"*{clip(name)} is inside the value that it stands for.")
        self._aliased += node.size
        if self._aliased > MAX_ALIASED:
            self._refuse(event, f"Aliases add more than {MAX_ALIASED >> 20} MiB to this file.")
        self._check_depth(event, depth + node.height)
        return replace(node, line=_line(event))

    def _scalar(self, event: Any) -> Node:
        text, size = event.value, _VALUE_SIZE + len(event.value)
        if event.style or event.tag:
            return Node(yaml_scalars.quoted(text), _line(event), size)
        try:
            return Node(yaml_scalars.unquoted(text), _line(event), size, blank=not text)
        except ValueError as error:
            self._refuse(event, str(error))

    def _sequence(self, start: Any, depth: int) -> Node:
        items = [self._node(event, depth) for event in self._until_end()]
        return _collection(items, _line(start))

    def _mapping(self, start: Any, depth: int) -> Node:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        lines: dict[str, int] = {}
        for event in self._until_end():
            key = self._key(event)
            if key in lines:
                self._refuse(event, f"{clip(key)} is already set on line {lines[key]}. Keep one.")
            node = self._node(next(self._events), depth)
            node.line = lines[key] = _line(event)
            if key == "<<" and not event.style:
                merged = self._merge(event, node)
            else:
                entries[key] = node
        return _collection(merged | entries, _line(start))

    def _key(self, event: Any) -> str:
        if not isinstance(event, events.ScalarEvent) or event.anchor:
            self._refuse(event, "A key must be plain text. Put it in quotes.")
        return yaml_scalars.quoted(event.value)

    def _merge(self, event: Any, node: Node) -> dict[str, Node]:
        sources = node.content if isinstance(node.content, list) else [node]
        if not all(isinstance(source.content, dict) for source in sources):
            self._refuse(event, "`<<` takes a mapping, or a list of mappings.")
        return {key: item for source in reversed(sources) for key, item in source.content.items()}

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _check_depth(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            self._refuse(event, f"This is nested more than {MAX_DEPTH} levels deep.")

    def _refuse(self, event: Any, message: str) -> NoReturn:
        raise BadPolicy(Mistake(self._file, _line(event), message)) from None


def _collection(content: list[Node] | dict[str, Node], line: int) -> Node:
    nodes = content.values() if isinstance(content, dict) else content
    keys = sum(map(len, content)) if isinstance(content, dict) else 0
    size = _VALUE_SIZE + keys + sum(node.size for node in nodes)
    return Node(content, line, size, 1 + max((node.height for node in nodes), default=0))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
