"""What an agent could be allowed, as far as that is known before it proposes anything."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import StrictBool

from control_plane.domain.manifest import Agent, Authority, Manifest, Tool, ToolUse
from control_plane.domain.model import JsonObject, Maybe, Record
from control_plane.domain.switches import Switchboard


class GrantedTool(Record):
    name: str
    description: Maybe[str] = None
    input_schema: JsonObject | StrictBool
    authority: Authority
    operations: dict[str, Authority] = {}
    """Those that the agent may use, if the tool has any."""


class GrantedSource(Record):
    name: str
    shared: bool


@dataclass(frozen=True)
class Grants:
    manifest: Manifest
    agent: Agent
    roles: Sequence[str]
    switches: Switchboard

    def tools(self) -> list[GrantedTool]:
        found = (self._tool(name, tool) for name, tool in self.manifest.tools.items())
        return list(filter(None, found))

    def sources(self, names: Sequence[str]) -> list[GrantedSource]:
        return [
            GrantedSource(name=name, shared=source.shared)
            for name in names
            if (source := self.manifest.source(name))
            and self._permits("retrieval.access", name in self.agent.source_grants, source.roles)
            and not self.switches.stopping("source", name)
        ]

    def _tool(self, name: str, tool: Tool) -> GrantedTool | None:
        uses = [ToolUse(name, tool)]
        if tool.operations:
            operations = tool.operations.values.items()
            uses = [ToolUse(name, tool.as_operation(rules), each) for each, rules in operations]
        if not (usable := list(filter(self._may_use, uses))):
            return None
        return GrantedTool(
            name=name,
            description=tool.description,
            input_schema=tool.input_schema,
            authority=tool.authority,
            operations={use.operation: use.rules.authority for use in usable if use.operation},
        )

    def _may_use(self, use: ToolUse) -> bool:
        granted = any(name in self.agent.tool_grants for name in use.names)
        permitted = self._permits("tool.permission", granted, use.rules.roles)
        return permitted and not self.switches.stopping("tool", *use.names)

    def _permits(self, policy: str, granted: bool, needed: Sequence[str] | None) -> bool:
        """As the shipped policy would rule. While it is not enforced, it hides nothing either."""
        if self.manifest.observes(policy) or self.switches.bypassing(policy):
            return True
        return granted and (not needed or any(role in needed for role in self.roles))
