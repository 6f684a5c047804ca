"""The messages of OpenAI, Anthropic and OpenTelemetry, as one list of what was said and done.

The formats differ in their names and nesting more than in their meaning. So each message is read
as a list of parts, and each part by its type, and no file has to say which format it is in.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from control_plane.domain.errors import Malformed
from control_plane.domain.json_text import RepeatedKeys
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.text import clip, some_of

_ROLES = ("user", "assistant", "tool", "function", "system", "developer")
_TEXTS = ("text", "input_text", "output_text", "refusal")
_CALLS = ("function", "custom", "function_call", "custom_tool_call", "tool_use", "tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output", "tool_result", "tool_call_response")
_UNSPOKEN = (
    *("reasoning", "thinking", "redacted_thinking"),
    *("image", "image_url", "input_image", "audio", "input_audio", "output_audio"),
    *("file", "input_file", "document", "blob", "uri"),
)
_LONGEST_ID = 8000


class Said(NamedTuple):
    message_index: int
    role: Literal["user", "assistant"]
    text: str
    is_refusal: bool = False


@dataclass(frozen=True)
class Called:
    message_index: int
    call_index: int
    id: str
    """Unlike the recorded one, it is never empty, and no other call has it."""
    name: str
    arguments: Json


class Returned(NamedTuple):
    message_index: int
    call: Called
    output: Json
    is_error: bool


Turn: TypeAlias = Said | Called | Returned


@dataclass
class Transcript:
    turns: list[Turn] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    """What might have mattered, and could not be judged."""


def is_message(value: Json) -> bool:
    return isinstance(value, dict) and ("role" in value or "type" in value)


def transcript_of(messages: Sequence[Json]) -> Transcript:
    """Raises `Malformed`."""
    reader = _Reader()
    for index, message in enumerate(messages):
        try:
            reader.read(index, message)
        except Malformed as error:
            raise Malformed(f"messages[{index}]: {error}") from None
    return reader.transcript


class _Reader:
    def __init__(self) -> None:
        self.transcript = Transcript()
        self._open: dict[str, list[Called]] = {}
        """The calls that have no result yet, oldest first, by their recorded id."""
        self._ids: set[str] = set()

    def read(self, index: int, message: Json) -> None:
        if not is_message(message):
            raise Malformed(f"expected a message with a role, not {described(message)}.")
        if isinstance(message, RepeatedKeys):
            raise Malformed(f"it has the key {clip(message.repeated)} more than once.")
        role = _role(message)
        if role in ("system", "developer"):
            return
        parts, turns = _parts(role, message), self.transcript.turns
        start, calls = len(turns), 0
        for part in parts:
            if part["type"] in _CALLS:
                turns.append(self._call(index, calls, part))
                calls += 1
            elif part["type"] in _RESULTS:
                self._result(index, part)
            elif part["type"] not in _TEXTS + _UNSPOKEN:
                self.transcript.passed_over[f"of the type {clip(part['type'], 40)}"] += 1
        text = _text(parts)
        if role == "assistant" and text.strip():
            is_refusal = any(part["type"] == "refusal" for part in parts)
            turns.insert(start, Said(index, "assistant", text, is_refusal))
        # A picture alone is a turn too, but a message that only carries results is not the user's.
        if role == "user" and (text.strip() or not any(p["type"] in _RESULTS for p in parts)):
            turns.append(Said(index, "user", text))

    def _call(self, index: int, nth: int, part: JsonObject) -> Called:
        inner = part.get(part["type"])
        called = inner if isinstance(inner, dict) else part
        if not isinstance(name := called.get("name"), str):
            raise Malformed(f"a call has no name. Its keys are: {some_of(map(clip, called))}.")
        arguments = _first(called, "arguments", "input")
        if part["type"].startswith("custom"):  # its input is free text
            arguments = {"input": arguments}
        recorded = own = _id(part, "call_id", "id")
        while not own or own in self._ids:
            own = f"{own or 'call'}#{index}.{nth}"
        self._ids.add(own)
        self._open.setdefault(recorded, []).append(call := Called(index, nth, own, name, arguments))
        return call

    def _result(self, index: int, part: JsonObject) -> None:
        recorded = _id(part, "tool_call_id", "tool_use_id", "call_id", "id")
        if call := self._answered(recorded, part.get("name")):
            output = _output(_first(part, "content", "output", "response", "result"))
            is_error = part.get("is_error") in (True, "true")
            self.transcript.turns.append(Returned(index, call, output, is_error))
        else:
            self.transcript.passed_over["with a result that answers no call"] += 1

    def _answered(self, recorded: str, name: Json) -> Called | None:
        """The oldest open call with its id. If either lacks an id, the oldest of that name."""
        if recorded in self._open and recorded:
            call = self._open[recorded][0]
        else:
            groups = {"": self._open.get("", [])} if recorded else self._open
            fitting = (
                (call, key)
                for key, calls in groups.items()
                for call in calls
                if name in (None, "", call.name)
            )
            if not (found := min(fitting, key=lambda f: _place(f[0]), default=None)):
                return None
            call, recorded = found
        self._open[recorded].remove(call)
        if not self._open[recorded]:
            del self._open[recorded]
        return call


def _place(call: Called) -> tuple[int, int]:
    return call.message_index, call.call_index


def _role(message: JsonObject) -> str | None:
    """`None` for an item of the Responses API that is not a message."""
    if (role := message.get("role")) is None:
        if "content" in message and message.get("type") not in _RESULTS + _UNSPOKEN:
            raise Malformed(f"it has no role. Use one of {', '.join(_ROLES)}.")
        return None
    if (role := str(role).strip().lower()) not in _ROLES:
        raise Malformed(f"the role {clip(role)!r} is none of {', '.join(_ROLES)}.")
    return str(role)


def _parts(role: str | None, message: JsonObject) -> list[JsonObject]:
    if role is None:
        return [_part(message)]
    content = _first(message, "parts", "content")
    if role in ("tool", "function") and not _holds_results(content):
        return [message | {"type": "tool_result", "content": content}]
    for key, value in message.items():
        if "call" in key.lower() and key != "tool_calls" and isinstance(value, list) and value:
            raise Malformed(f"no known format keeps calls under {clip(key)}. Use tool_calls.")
    parts = [_part(part) for part in _listed(content)]
    for call in _listed(message.get("tool_calls")) + _listed(message.get("function_call")):
        if not isinstance(call, dict):
            raise Malformed(f"expected a call, not {described(call)}.")
        parts.append(call | {"type": "custom" if call.get("custom") else "function"})
    if refusal := message.get("refusal"):
        parts.append({"type": "refusal", "refusal": refusal})
    if isinstance(audio := message.get("audio"), dict) and audio.get("transcript"):
        parts.append({"type": "text", "text": audio["transcript"]})
    return parts


def _part(part: Json) -> JsonObject:
    if isinstance(part, str | int | float):
        return {"type": "text", "text": str(part)}
    if not (isinstance(part, dict) and isinstance(part.get("type"), str)):
        raise Malformed(f"expected text or a part with a type, not {described(part)}.")
    return part


def _text(parts: Sequence[JsonObject]) -> str:
    return "\n".join(_texts(parts))


def _texts(parts: Sequence[JsonObject]) -> Iterator[str]:
    for part in parts:
        text = _first(part, "text", "content", "refusal") if part["type"] in _TEXTS else None
        if isinstance(text, dict | list):
            raise Malformed(f"expected text, not {described(text)}.")
        if text is not None:
            yield str(text)


def _holds_results(content: Json) -> bool:
    return any(isinstance(p, dict) and p.get("type") in _RESULTS for p in _listed(content))


def _output(content: Json) -> Json:
    """The text of a list of parts. Any other value is the tool's own."""
    is_parts = isinstance(content, list) and all(map(_is_part_of_output, content))
    return _text(content) if is_parts and content else content


def _is_part_of_output(part: Json) -> bool:
    if not isinstance(part, dict):
        return False
    if part.get("type") in _TEXTS:
        return isinstance(_first(part, "text", "content"), str)
    # A directory listing has entries of the type `file` too, and they hold nothing.
    held = {"source", "data", "image_url", "file", "file_id", "file_data", "file_url", "modality"}
    return part.get("type") in _UNSPOKEN and not held.isdisjoint(part)


def _id(part: JsonObject, *names: str) -> str:
    recorded = _first(part, *names)
    return "" if recorded is None else str(recorded)[:_LONGEST_ID]


def _first(part: JsonObject, *names: str) -> Json:
    return next((part[name] for name in names if part.get(name) is not None), None)


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value in (None, "", {}) else [value]


def described(value: Json) -> str:
    if isinstance(value, dict):
        return f"an object with the keys {some_of(map(clip, value))}"
    return "a list" if isinstance(value, list) else "text" if isinstance(value, str) else "a scalar"
