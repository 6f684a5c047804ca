"""The tools and sources worth showing to a model. Being listed allows nothing."""

from collections.abc import Sequence

from control_plane.decide.stops import blocks_at
from control_plane.domain.decisions import Boundary
from control_plane.domain.errors import Invalid, NotFound
from control_plane.domain.keys import Key
from control_plane.domain.model import Written
from control_plane.domain.switches import EVERY_TENANT, Switchboard
from control_plane.domain.text import Name, suggest
from control_plane.features.catalogue.grants import GrantedSource, GrantedTool, Grants
from control_plane.gateway import Service
from trace_store import switches


class Audience(Written):
    agent: Name | None = None
    """Needed unless the key pins it."""
    tenant_id: Name | None = None
    """Whose switches count, beside those that hold for every tenant."""
    role: list[Name] = []
    """Each role that the run will have."""


class Catalogue(Service):
    async def tools(self, caller: Key, audience: Audience) -> list[GrantedTool]:
        grants = await self._grants(caller, audience, "tool")
        return grants.tools() if grants else []

    async def sources(
        self, caller: Key, audience: Audience, names: Sequence[str]
    ) -> list[GrantedSource]:
        grants = await self._grants(caller, audience, "retrieval")
        return grants.sources(names) if grants else []

    async def _grants(self, caller: Key, audience: Audience, boundary: Boundary) -> Grants | None:
        """None while a switch stops the agent at this boundary altogether."""
        tenant_id = caller.reach(audience.tenant_id).tenant_id or EVERY_TENANT
        name = _agent_of(caller, audience)
        policy, now = (await self._gateway.policy.refresh()).policy, self._gateway.now()
        agents = policy.manifest.agents
        if name not in agents:
            raise NotFound(f"There is no agent named {name}.{suggest(name, agents)}")
        found = await self._store.read(lambda tx: switches.in_force(tx, tenant_id, now))
        board = Switchboard(found, tenant_id, now)
        stopped = board.stopping("tenant", tenant_id) or board.stopping("agent", name)
        if stopped or blocks_at(board, policy, boundary):
            return None
        return Grants(policy.manifest, agents[name], audience.role, board)


def _agent_of(caller: Key, audience: Audience) -> str:
    name = caller.agent or audience.agent
    if name is None:
        raise Invalid("agent", "it is needed unless the key pins one")
    if audience.agent not in (None, name):
        raise NotFound(f"There is no agent {audience.agent} for this key.")
    return name
