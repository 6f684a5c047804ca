"""What a gateway does for those who rehearse: it publishes what passes, and explains its runs."""

import asyncio

from pydantic import StrictBool

from control_plane.domain.chain import Event
from control_plane.domain.errors import BadPolicy, Conflict, Mistake
from control_plane.domain.events import ProposalChecked
from control_plane.domain.keys import Key
from control_plane.domain.model import Written
from control_plane.domain.state import Run
from control_plane.domain.text import Text
from control_plane.features.runs.service import find_run
from control_plane.old_gateway import Gateway
from control_plane.policy.active import compile_policy, stored_policy
from control_plane.policy.directory.read import from_texts
from control_plane.policy.files import PolicyVersion
from control_plane.policy.rehearsal.explain import explain
from control_plane.policy.rehearsal.explanation import ExplainedCheck
from control_plane.policy.rehearsal.gate import run_tests
from control_plane.policy.rehearsal.to_scenario import scenario_text
from trace_store import log
from trace_store.tx import Tx


class Publication(Written):
    files: dict[Text, Text]
    """The directory's files by path, scenarios included."""
    reason: Text = ""
    activate: StrictBool = True


async def publish(gateway: Gateway, caller: Key, publication: Publication) -> PolicyVersion:
    """The gate is here, and not in the command, so that no way in can skip it."""
    caller.require()
    caller.require_unpinned("publish policy")
    files, scenarios = from_texts(publication.files)
    compiled = await asyncio.to_thread(compile_policy, files, gateway.engines)
    report = await run_tests(compiled, scenarios, gateway.engines, gateway.backend.limits)
    if failed := report.failures:
        raise BadPolicy(*(Mistake(t.file, t.line, f"{t.name} failed: {t.failure}") for t in failed))
    return await gateway.versions.publish(
        caller, compiled, publication.reason, publication.activate
    )


async def explain_run(
    gateway: Gateway, caller: Key, run_id: str, tenant_id: str | None
) -> list[ExplainedCheck]:
    caller.require("auditor")
    _, events = await _recorded(gateway, caller, run_id, tenant_id)
    used = {e.body.policy_version for e in events if isinstance(e.body, ProposalChecked)}
    versions = {each: await stored_policy(gateway.backend.store, each) for each in used}
    return await asyncio.to_thread(list, explain(events, versions, gateway.backend.limits))


async def run_as_scenario(gateway: Gateway, caller: Key, run_id: str, tenant_id: str | None) -> str:
    run, events = await _recorded(gateway, caller, run_id, tenant_id)
    if run.erased_at:
        raise Conflict("This run was erased, so there is nothing to make a test of.")
    return await asyncio.to_thread(scenario_text, run, events)


async def _recorded(
    gateway: Gateway, caller: Key, run_id: str, tenant_id: str | None
) -> tuple[Run, list[Event]]:
    def read(tx: Tx) -> tuple[Run, list[Event]]:
        run = find_run(tx, caller.reach(tenant_id), run_id)
        return run, log.chain(tx, run.key)

    return await gateway.backend.store.read(read)
