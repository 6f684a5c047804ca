"""The tools that recorded conversations list beside their messages."""

from itertools import islice
from typing import TextIO

from control_plane.domain.errors import Malformed, Mistake
from control_plane.domain.model import Json
from control_plane.domain.text import clip, some_of
from control_plane.features.tool_import.tool_lists import ListedTool, ToolList, tools_in
from control_plane.policy.recordings.conversations import conversations_in, is_conversation
from control_plane.policy.recordings.json_stream import values_in
from control_plane.policy.recordings.turns import Called

_FIRST_FEW = 10


def holds_recordings(file: TextIO) -> bool:
    """It leaves the file at its start."""
    values = [found.value for found in islice(values_in(file, is_conversation), _FIRST_FEW)]
    file.seek(0)
    return any(map(_is_recording, values))


def _is_recording(value: Json) -> bool:
    """A tool may have a `type` as a message does, but never a `role`."""
    if isinstance(value, list):
        return any(isinstance(item, dict) and "role" in item for item in value)
    return bool(is_conversation(value))


def recorded_tools(name: str, file: TextIO) -> ToolList:
    """Tools change over the months of a recording, so each is taken as it was last listed."""
    tools: dict[str, ListedTool] = {}
    notes: dict[str, None] = {}
    called: dict[str, None] = {}
    last_listed = None
    for item in conversations_in(name, file):
        if isinstance(item, Mistake):
            notes[str(item)] = None
            continue
        called |= {turn.name: None for turn in item.transcript.turns if isinstance(turn, Called)}
        if item.tools and item.tools != last_listed:
            listed = _usable(last_listed := item.tools)
            notes |= dict.fromkeys(listed.notes)
            for tool in listed.tools:
                if tools.get(tool.name, tool) != tool:
                    notes[f"{tool.name} is listed in several versions. The last is taken."] = None
                tools[tool.name] = tool
    if unlisted := [clip(each) for each in called if each not in tools]:
        notes[f"Called, but with no schema here: {some_of(unlisted)}."] = None
    if not tools:
        fix = "Import the list that you give the model instead."
        raise Malformed("\n".join([f"{name}: These recordings list no tools. {fix}", *notes]))
    return ToolList(list(tools.values()), list(notes))


def _usable(listing: Json) -> ToolList:
    try:
        return tools_in(listing)
    except Malformed as error:
        return ToolList([], str(error).split("\n")[1:])
