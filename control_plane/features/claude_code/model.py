"""What Claude Code tells a hook."""

import re
from collections.abc import Iterator
from itertools import chain

from pydantic import ConfigDict

from control_plane.domain.model import Json, Written
from control_plane.domain.text import Text

EVENTS = (
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionDenied",
    "PostModelSwitch",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "SessionEnd",
)

_NOTIFICATION = "<task-notification>"
_NOTIFIED = re.compile(r"<task-notification>\s*<task-id>[^<]*</task-id>\s*<tool-use-id>([^<]+)<")
_AT = r"""(?<![\w@."'`/-])@"""
_QUOTED_MENTION = re.compile(rf'{_AT}"([^"]+)"')
_MENTION = re.compile(rf'{_AT}(?!")(\S+)')
_TO_THE_LAST_LETTER = re.compile(r".*\w", re.ASCII)


class ClaudeCodeEvent(Written):
    """New fields keep arriving, so those not listed here are ignored."""

    model_config = ConfigDict(extra="ignore", alias_generator=None)

    session_id: Text
    hook_event_name: Text
    cwd: Text | None = None
    model: Text | None = None
    to_model: Text | None = None
    agent_id: Text | None = None
    agent_type: Text | None = None
    prompt: Text = ""
    source: Text | None = None
    last_assistant_message: Text | None = None
    stop_hook_active: bool = False
    tool_name: Text = ""
    tool_use_id: Text | None = None
    tool_input: Json = None
    tool_response: Json = None
    error: Json = None
    is_interrupt: bool | None = None
    reason: Json = None

    @property
    def model_name(self) -> str | None:
        """Without a suffix such as `[1m]`, which only says how long its context is."""
        return (self.to_model or self.model or "").partition("[")[0] or None

    @property
    def is_the_users(self) -> bool:
        """Claude Code also submits prompts of its own, such as a subagent's output."""
        has_author = self.source in (None, "user", "sdk") and not self.agent_id
        return has_author and _NOTIFICATION not in self.prompt

    @property
    def notified_calls(self) -> list[str]:
        """Those whose work in the background this prompt reports."""
        return _NOTIFIED.findall(self.prompt)

    def mentions(self) -> Iterator[str]:
        """Each once. Claude Code attaches `@path`, `@"a path"` and `@path#L1-9` with no call."""
        quoted = (found[1] for found in _QUOTED_MENTION.finditer(self.prompt))
        bare = (_TO_THE_LAST_LETTER.match(found[1]) for found in _MENTION.finditer(self.prompt))
        seen = {""}
        for mention in chain(quoted, (found[0] for found in bare if found)):
            if (path := mention.partition("#")[0]) not in seen:
                seen.add(path)
                yield path

    @property
    def only_launched(self) -> bool:
        """The call started a subagent, whose work is still to come."""
        response = self.tool_response
        return isinstance(response, dict) and response.get("status") == "async_launched"
