"""A stored run, explained or written as a scenario."""

import asyncio
import heapq

from control_plane.domain.chain import Event
from control_plane.domain.errors import Conflict, Forbidden, Invalid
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
from trace_store import log, runs
from trace_store.tx import Tx


async def explain_run(
    gateway: Gateway, caller: Key, run_id: str, tenant_id: str | None
) -> list[ExplainedCheck]:
    caller.require("auditor")

    def read(tx: Tx) -> tuple[Run, list[Event]]:
        run = find_run(tx, caller.reach(tenant_id), run_id)
        return run, _events_of(tx, [run, *runs.above(tx, run)])

    run, events = await gateway.store.read(read)
    own = (event.body for event in events if event.key == run.key)
    used = {body.policy_version for body in own if isinstance(body, ProposalChecked)}
    versions = {each: await stored_policy(gateway.store, each) for each in used}
    return await asyncio.to_thread(list, explain(run.key, events, versions, gateway.settings))


async def run_as_scenario(
    gateway: Gateway, caller: Key, run_id: str, tenant_id: str | None, until_step: int | None = None
) -> str:
    """With its family, as far as the last event of this run or of one below it."""

    def read(tx: Tx) -> tuple[Run, list[Run], list[Event]]:
        run = find_run(tx, caller.reach(tenant_id), run_id)
        family = runs.family(tx, run)
        _require_testable(caller, run, family)
        return run, family, _events_of(tx, [each for each in family if not each.erased_at])

    run, family, events = await gateway.store.read(read)
    if until_step:
        steps = enumerate(events, 1)
        ends = [n for n, e in steps if e.key == run.key and isinstance(e.body, StepDecided)]
        if until_step > len(ends):
            raise Invalid("untilStep", f"this run has only {counted(len(ends), 'step')}")
        end = ends[until_step - 1]
    else:
        within = {each.key for each in family if each.key == run.key or each.is_below(run)}
        end = max(n for n, event in enumerate(events, 1) if event.key in within)
    return await asyncio.to_thread(scenario_text, run, events[:end], family)


def _require_testable(caller: Key, run: Run, family: list[Run]) -> None:
    if caller.agent and any(each.agent != caller.agent for each in family):
        raise Forbidden("Its test would hold runs of other agents. Use a key that pins no agent.")
    if run.erased_at:
        raise Conflict("This run was erased, so there is nothing to make a test of.")
    for above in (each for each in family if each.erased_at and run.is_below(each)):
        raise Conflict(f"The run {above.run_id} above it was erased, and a test would need that.")
    if run.disowned:
        raise Conflict(f"Its delegation was refused, so no rule judged it: {run.disowned.message}")


def _events_of(tx: Tx, some: list[Run]) -> list[Event]:
    """In the order of their commits."""
    chains = [log.chain(tx, run.key) for run in some]
    return list(heapq.merge(*chains, key=lambda event: event.position))
