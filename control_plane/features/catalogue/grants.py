"""What an agent could be allowed, as far as that is known before it proposes anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from control_plane.domain.delegation import DEEPEST, Link
from control_plane.domain.manifest import Agent, Tool, ToolUse
from control_plane.domain.switches import Switchboard
from control_plane.features.catalogue.model import (
    GrantedSource,
    GrantedTool,
)
from control_plane.proposals.context import Policy
from control_plane.proposals.tool import SCHEMA_POLICY


@dataclass(frozen=True)
class Grants:
    policy: Policy
    agent: Agent
    roles: Sequence[str]
    switches: Switchboard
    above: Sequence[Link] = ()

    def tools(self) -> list[GrantedTool]:
        found = (self._tool(name, tool) for name, tool in self.policy.manifest.tools.items())
        return list(filter(None, found))

    def sources(self, names: Sequence[str]) -> list[GrantedSource]:
        return [
            GrantedSource(name=name, shared=source.shared)
            for name in names
            if (source := self.policy.manifest.source(name))
            and self._permits("retrieval.access", name in self.agent.source_grants, source.roles)
            and not self.switches.stopping("source", name)
        ]

    def delegates(self) -> set[str]:
        """The agents that some usable tool hands work to."""
        if len(self.above) >= DEEPEST:
            return set()
        uses = (use for each in self.policy.manifest.tools.items() for use in self._usable(*each))
        return {agent for use in uses for agent in self._reached_by(use)}

    def _reached_by(self, use: ToolUse) -> Iterator[str]:
        to, operations = use.rules.delegates, use.rules.operations
        if to and to.agent:
            yield to.agent
        elif to and (argument := to.agent_argument):
            chosen = {operations.by: use.operation} if operations else {}
            schema = (
                self.policy.schemas["tools", use.name, "inputSchema"]
                if self._enforces(SCHEMA_POLICY)
                else None
            )
            for agent in self.policy.manifest.agents:
                if chosen.get(argument, agent) != agent:
                    continue
                if not (schema and schema.refuses(argument, {**chosen, argument: agent})):
                    yield agent

    def _usable(self, name: str, tool: Tool) -> list[ToolUse]:
        uses = [ToolUse(name, tool)]
        if tool.operations:
            operations = tool.operations.values.items()
            uses = [ToolUse(name, tool.as_operation(rules), each) for each, rules in operations]
        return list(filter(self._may_use, uses))

    def _tool(self, name: str, tool: Tool) -> GrantedTool | None:
        if not (usable := self._usable(name, tool)):
            return None
        return GrantedTool(
            name=name,
            description=tool.description,
            input_schema=tool.input_schema,
            output_schema=tool.output_schema,
            authority=tool.authority,
            operations={use.operation: use.rules.authority for use in usable if use.operation},
        )

    def _may_use(self, use: ToolUse) -> bool:
        if any(link.forbids(use) for link in self.above):
            return False
        if self.above and use.rules.confirm and self._enforces("tool.confirmation"):
            return False  # a child has no user to say yes
        granted = any(name in self.agent.tool_grants for name in use.names)
        permitted = self._permits("tool.permission", granted, use.rules.roles)
        return permitted and not self.switches.stopping("tool", *use.names)

    def _permits(self, policy: str, granted: bool, needed: Sequence[str] | None) -> bool:
        """As the shipped policy would rule."""
        has_role = not needed or any(role in needed for role in self.roles)
        return (granted and has_role) or not self._enforces(policy)

    def _enforces(self, policy: str) -> bool:
        """While a policy is not enforced, it hides nothing either."""
        return not (self.policy.manifest.observes(policy) or self.switches.bypassing(policy))
