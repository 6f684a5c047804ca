"""The tools, sources and agents worth showing to a model. Being listed allows nothing."""

from collections.abc import Sequence

from control_plane.decide.family import roles_within
from control_plane.decide.stops import blocks_at, run_stops
from control_plane.domain.decisions import Boundary
from control_plane.domain.errors import Invalid, NotFound
from control_plane.domain.journal import Journal
from control_plane.domain.keys import Key
from control_plane.domain.ledger import Ledger
from control_plane.domain.model import Written
from control_plane.domain.state import RunKey
from control_plane.domain.switches import EVERY_TENANT
from control_plane.domain.text import Name, suggest
from control_plane.features.catalogue.grants import Grants
from control_plane.features.catalogue.model import (
    DelegatingTool,
    GrantedSource,
    GrantedTool,
    ListedAgent,
)
from control_plane.features.runs.service import find_run
from control_plane.gateway import Service
from control_plane.proposals.context import Policy
from trace_store import runs, switches
from trace_store.tx import Tx


class Audience(Written):
    agent: Name | None = None
    """Needed unless the key pins it, or `runId` names a run that has started."""
    tenant_id: Name | None = None
    """Whose switches count, beside those that hold for every tenant."""
    role: list[Name] = []
    """Each role that the run will have. Left out: those that it has."""
    run_id: Name | None = None
    """Once it has started, only what this run and the runs above it allow."""


class Catalogue(Service):
    async def tools(self, caller: Key, audience: Audience) -> list[GrantedTool]:
        grants = _grants(*await self._standing(caller, audience), caller, audience, "tool")
        return grants.tools() if grants else []

    async def sources(
        self, caller: Key, audience: Audience, names: Sequence[str]
    ) -> list[GrantedSource]:
        grants = _grants(*await self._standing(caller, audience), caller, audience, "retrieval")
        return grants.sources(names) if grants else []

    async def agents(self, caller: Key, audience: Audience, skill: str | None) -> list[ListedAgent]:
        policy, journal = await self._standing(caller, audience)
        agents, board = policy.manifest.agents, journal.switches
        if caller.role in ("admin", "auditor") and not (
            caller.agent or audience.agent or audience.run_id
        ):
            reached = set(agents)
        else:
            grants = _grants(policy, journal, caller, audience, "tool")
            reached = grants.delegates() if grants else set()
        return [
            ListedAgent(name=name, description=agent.description, skills=agent.skills)
            for name, agent in agents.items()
            if name in reached and skill in (None, *agent.skills)
            if not board.stopping("agent", name)
        ]

    async def agent(self, caller: Key, name: str) -> ListedAgent:
        agents = (await self._gateway.policy.refresh()).policy.manifest.agents
        known = [each for each in agents if caller.agent in (None, each)]
        if name not in known:
            raise NotFound(f"There is no agent {name} for this key.{suggest(name, known)}")
        agent = agents[name]
        return ListedAgent(name=name, description=agent.description, skills=agent.skills)

    async def delegating_tools(self) -> list[DelegatingTool]:
        tools = (await self._gateway.policy.refresh()).policy.manifest.tools
        return [DelegatingTool(name=name) for name, tool in tools.items() if tool.delegates]

    async def _standing(self, caller: Key, audience: Audience) -> tuple[Policy, Journal]:
        """The journal holds the switches and, if the run has started, it and those above it."""
        reach, run_id = caller.reach(audience.tenant_id), audience.run_id

        def read(tx: Tx) -> Journal:
            key, ledger = RunKey(reach.tenant_id or EVERY_TENANT, run_id or ""), Ledger()
            if run_id and (runs.named(tx, reach, run_id) or not (caller.agent or audience.agent)):
                run = find_run(tx, reach, run_id)
                key = run.key
                ledger.runs = {each.key: each for each in (*runs.above(tx, run), run)}
            found = switches.in_force(tx, key.tenant_id, self._gateway.now())
            ledger.switches = {switch.key: switch for switch in found}
            return self._gateway.journal(ledger, key)

        return (await self._gateway.policy.refresh()).policy, await self._store.read(read)


def _grants(
    policy: Policy, journal: Journal, caller: Key, audience: Audience, boundary: Boundary
) -> Grants | None:
    """None while the agent or its run is stopped at this boundary altogether."""
    agents, board = policy.manifest.agents, journal.switches
    run = journal.ledger.runs.get(journal.key)
    name = run.agent if run else caller.agent or audience.agent
    if name is None:
        raise Invalid("agent", "it is needed unless the key pins one")
    if audience.agent not in (None, name):
        raise NotFound(f"There is no agent {audience.agent} for this {'run' if run else 'key'}.")
    if run and (run.disowned or run_stops(journal)):
        return None
    if name not in agents:
        raise NotFound(f"There is no agent named {name}.{suggest(name, agents)}")
    stopped = board.stopping("tenant", journal.key.tenant_id) or board.stopping("agent", name)
    if stopped or blocks_at(board, policy, boundary):
        return None
    if run is None:
        return Grants(policy, agents[name], audience.role, board)
    roles = roles_within(journal, audience.role or run.setting.roles)
    return Grants(policy, agents[name], roles, board, run.above)
