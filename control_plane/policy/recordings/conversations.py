"""The conversations in a file, wherever in it their messages are kept."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import groupby
from pathlib import Path
from typing import TextIO

from control_plane.domain import json_text
from control_plane.domain.errors import Malformed, Mistake, Refusal
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.text import clip
from control_plane.policy.recordings.json_stream import Found, values_in
from control_plane.policy.recordings.turns import (
    Transcript,
    described,
    is_message,
    transcript_of,
)

# A request with its response has two lists, which are read as one.
_LISTS = (("messages",), ("input", "output"), ("gen_ai.input.messages", "gen_ai.output.messages"))
_TOOL_LISTS = ("tools", "functions", "gen_ai.tool.definitions")
_IDS = ("id", "conversation_id", "session_id", "gen_ai.conversation.id")
_IDENTITY = ("tenantId", "userOrEvent")
_DEEPEST = 128
_MOST_FALSE_STARTS = 100


@dataclass(frozen=True)
class Conversation:
    id: str
    file: str
    line: int
    size: int
    transcript: Transcript
    identity: JsonObject
    """The fields of a step that it sets for itself."""
    tools: list[Json]
    """The definitions that the model was given, if they were recorded."""


def read_files(paths: Sequence[Path]) -> Iterator[Conversation | Mistake]:
    for path in paths:
        with opened(path) as file:
            yield from conversations_in(str(path), file)


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    """`-` is standard input."""
    try:
        binary = sys.stdin.buffer if str(path) == "-" else path.open("rb")
        with TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape") as file:
            yield file
    except OSError as error:
        raise Refusal(f"{path}: This cannot be read: {error.strerror}.") from None


def conversations_in(name: str, file: TextIO) -> Iterator[Conversation | Mistake]:
    has_read_one = False
    for number, found in enumerate(_recordings(file), start=1):
        try:
            yield _conversation(name, number, found)
            has_read_one = True
        except Malformed as error:
            yield Mistake(name, found.line, str(error))
        if number == _MOST_FALSE_STARTS and not has_read_one:
            yield Mistake(name, None, f"It starts with {number} errors, so the rest was not read.")
            return


def is_conversation(value: Json) -> bool | None:
    """False for a message, and `None` for what is neither."""
    if isinstance(value, list):
        return any(map(is_message, value)) or None
    if isinstance(value, dict) and not _is_loose_message(value):
        return bool(_lists(value)) or None
    return False if is_message(value) else None


def _is_loose_message(value: Json) -> bool:
    """An item of the Responses API can have an `input` or an `output` of its own."""
    if not is_message(value) or "messages" in value:
        return False
    return "role" in value or not isinstance(value.get("input"), list)


def _lists(recording: JsonObject) -> tuple[str, ...]:
    return next((names for names in _LISTS if recording.get(names[0]) is not None), ())


def _recordings(file: TextIO) -> Iterator[Found]:
    """A file may also have a message on each line. Those in a row make one conversation."""

    def owner(found: Found) -> JsonObject | None:
        if not _is_loose_message(found.value):
            return None
        return {key: found.value[key] for key in _IDS[1:] if key in found.value}

    values = (found for found in values_in(file, is_conversation) if found.value != [])
    for ids, group in groupby(values, key=owner):
        if ids is None:
            yield from group
        else:
            lines, messages, sizes = zip(*group, strict=True)
            yield Found(lines[0], ids | {"messages": list(messages)}, sum(sizes))


def _conversation(name: str, number: int, found: Found) -> Conversation:
    if isinstance(found.value, Malformed):
        raise found.value
    recording = {"messages": found.value} if isinstance(found.value, list) else found.value
    if not (isinstance(recording, dict) and (lists := _lists(recording))):
        expected = "Expected a list of messages, or an object with `messages`"
        raise Malformed(f"{expected}, not {described(recording)}.")
    if isinstance(recording, json_text.RepeatedKeys):
        raise Malformed(f"It has the key {clip(recording.repeated)} more than once.")
    if json_text.deeper_than(recording, _DEEPEST):
        raise Malformed(f"This is nested more than {_DEEPEST} levels deep.")
    ids = (str(recording[key]) for key in _IDS if recording.get(key) not in (None, ""))
    tools = (json_text.opened(recording.get(key), _DEEPEST) for key in _TOOL_LISTS)
    return Conversation(
        id=next(ids, f"{Path(name).name}#{number}"),
        file=name,
        line=found.line,
        size=found.size,
        transcript=transcript_of([m for key in lists for m in _messages(recording, key)]),
        identity={key: recording[key] for key in _IDENTITY if recording.get(key) is not None},
        tools=[tool for listed in tools if isinstance(listed, list) for tool in listed],
    )


def _messages(recording: JsonObject, key: str) -> list[Json]:
    """A span's attribute, or a database's column, holds them as JSON in a string."""
    value = json_text.opened(recording.get(key), _DEEPEST)
    if isinstance(value, list):
        return value
    if value is None:
        return []
    if key in ("input", "output") and isinstance(text := recording[key], str):
        return [{"role": "user" if key == "input" else "assistant", "content": text}]
    raise Malformed(f"`{key}` must be a list of messages, not {described(value)}.")
