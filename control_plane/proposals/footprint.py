"""What a call would reach on the agent's machine, for a tool that takes commands or paths."""

from collections.abc import Sequence
from typing import NamedTuple

from control_plane.detect.shell.facts import ShellFacts
from control_plane.detect.shell.paths import resolve
from control_plane.domain.decisions import Reason
from control_plane.domain.manifest import DEFAULT_APPROVER, Tool
from control_plane.domain.model import JsonObject
from control_plane.proposals.arguments import BadArguments

_UNRESOLVED = "unresolved_command"


class Footprint(NamedTuple):
    cwd: str | None = None
    shell: ShellFacts | None = None
    paths: dict[str, str] | None = None

    def held(self, tool: Tool, reasons: Sequence[Reason]) -> Reason | None:
        """What was not understood waits for a person, unless a rule has already seen to that."""
        if not (self.shell and self.shell.unresolved):
            return None
        if any(reason.effect != "flag" or reason.code == _UNRESOLVED for reason in reasons):
            return None
        return Reason(
            policy="core.shell",
            code=_UNRESOLVED,
            effect="escalate",
            role=tool.approval.role if tool.approval else DEFAULT_APPROVER,
            message=f"This command cannot be checked: {self.shell.unresolved[0]}. "
            "Write it more plainly, or wait for an approval.",
        )


def footprint(tool: Tool, arguments: JsonObject) -> Footprint:
    if not (tool.shell_argument or tool.path_arguments):
        return Footprint()
    cwd = resolve(_text(arguments, tool.cwd_argument) or ".")
    sent = {name: _text(arguments, name) for name in tool.path_arguments or ()}
    paths = {name: resolve(path, cwd) for name, path in sent.items() if path is not None}
    if not tool.shell_argument:
        return Footprint(cwd, paths=paths)
    if (script := _text(arguments, tool.shell_argument)) is None:
        raise BadArguments(f"{tool.shell_argument} is missing")
    from control_plane.detect.shell.reader import read  # only a shell loads the parser

    return Footprint(cwd, read(script, cwd), paths)


def _text(arguments: JsonObject, name: str | None) -> str | None:
    value = arguments.get(name) if name else None
    if value is not None and not isinstance(value, str):
        raise BadArguments(f"{name} must be a string")
    return value
