"""What the operator says of the listed tools, which no list can be trusted to say."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from control_plane.domain.errors import Invalid
from control_plane.domain.globs import Globs, matches
from control_plane.domain.text import clip, some_of
from control_plane.features.tool_import.tool_lists import ListedTool, ToolList


@dataclass(frozen=True)
class Choices:
    only: Sequence[str] = ()
    read: Sequence[str] = ()
    write: Sequence[str] = ()
    repeatable: Sequence[str] = ()
    trust_hints: bool = False

    def includes(self, name: str) -> bool:
        return not self.only or name in Globs(self.only)

    def applied(self, listed: ToolList, declared: Collection[str] = ()) -> list[ListedTool]:
        """A pattern that matches nothing is a typo, unless it may be for a server that is down."""
        names = [tool.name for tool in listed.tools]
        for option in () if listed.is_partial else ("only", "read", "write", "repeatable"):
            for pattern in getattr(self, option):
                if not any(matches(pattern, name) for name in (*names, *declared)):
                    message = f"{clip(pattern)} matches none of {some_of(names)}."
                    raise Invalid(f"--{option}", message)
        return [
            self._settled(tool, is_new=tool.name not in declared)
            for tool in listed.tools
            if self.includes(tool.name)
        ]

    def _settled(self, tool: ListedTool, is_new: bool) -> ListedTool:
        """A server cannot loosen a declared tool by changing its hints."""
        hints = tool.hints if self.trust_hints and is_new else {}
        if tool.name in Globs(self.write):
            tool = replace(tool, authority="write")
        elif tool.name in Globs(self.read) or hints.get("readOnlyHint"):
            return replace(tool, authority="read")  # a read is never a duplicate
        repeatable = tool.name in Globs(self.repeatable) or hints.get("idempotentHint", False)
        return replace(tool, repeatable=repeatable)
