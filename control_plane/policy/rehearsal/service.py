"""A stored run, explained or written as a scenario."""

import asyncio

from control_plane.domain.chain import Event
from control_plane.domain.errors import Conflict, Invalid
from control_plane.domain.events import ProposalChecked, StepDecided
from control_plane.domain.keys import Key
from control_plane.domain.state import Run
from control_plane.domain.words import counted
from control_plane.features.runs.service import find_run
from control_plane.gateway import Gateway
from control_plane.policy.active import stored_policy
from control_plane.policy.rehearsal.explain import explain
from control_plane.policy.rehearsal.reports import ExplainedCheck
from control_plane.policy.rehearsal.to_scenario import scenario_text
from trace_store import log
from trace_store.tx import Tx


async def explain_run(
    gateway: Gateway, caller: Key, run_id: str, tenant_id: str | None
) -> list[ExplainedCheck]:
    caller.require("auditor")
    _, events = await _recorded(gateway, caller, run_id, tenant_id)
    used = {e.body.policy_version for e in events if isinstance(e.body, ProposalChecked)}
    versions = {each: await stored_policy(gateway.store, each) for each in used}
    return await asyncio.to_thread(list, explain(events, versions, gateway.settings))


async def run_as_scenario(
    gateway: Gateway, caller: Key, run_id: str, tenant_id: str | None, until_step: int | None = None
) -> str:
    run, events = await _recorded(gateway, caller, run_id, tenant_id)
    if run.erased_at:
        raise Conflict("This run was erased, so there is nothing to make a test of.")
    if until_step:
        ends = [n for n, event in enumerate(events, 1) if isinstance(event.body, StepDecided)]
        if until_step > len(ends):
            raise Invalid("untilStep", f"this run has only {counted(len(ends), 'step')}")
        events = events[: ends[until_step - 1]]
    return await asyncio.to_thread(scenario_text, run, events)


async def _recorded(
    gateway: Gateway, caller: Key, run_id: str, tenant_id: str | None
) -> tuple[Run, list[Event]]:
    def read(tx: Tx) -> tuple[Run, list[Event]]:
        run = find_run(tx, caller.reach(tenant_id), run_id)
        return run, log.chain(tx, run.key)

    return await gateway.store.read(read)
