"""Correcting a kept memory by hand. It is a write like any other, so the policy rules on it."""

import json

from control_plane.decide.evaluate import Evaluator
from control_plane.domain.decisions import Evaluation
from control_plane.domain.errors import Conflict
from control_plane.domain.keys import Key, Reach
from control_plane.domain.manifest import Manifest
from control_plane.domain.model import JsonObject
from control_plane.domain.state import Run
from control_plane.features.erasure.service import Eraser
from control_plane.features.memory.model import Correction, MemoryRecord
from control_plane.features.memory.service import find_memory
from control_plane.features.runs.model import Closing
from control_plane.features.runs.service import Runs, find_run
from control_plane.gateway import Service
from trace_store.tx import Tx


class Corrections(Service):
    async def correct(self, caller: Key, memory_id: str, new: Correction) -> str:
        """Returns the new memory's id. An old one with no key cannot be superseded, so it goes."""
        caller.require()
        gateway = self._gateway
        old, origin = await self._store.read(lambda tx: _with_its_root(tx, caller, memory_id))
        manifest = (await gateway.policy.refresh()).policy.manifest
        if (standing := old.standing(gateway.now())) != "kept":
            raise Conflict(f"Only a memory that is kept can be corrected, and this is {standing}.")
        if not manifest.memory.keep:
            raise Conflict("The active policy keeps no memory, so a correction would not be kept.")
        if gateway.digest("user", old.owner) != origin.user_digest:
            raise Conflict("Its owner's name is masked, so only their own run can correct it.")

        # The same correction is the same run, so that an approval serves it when it is sent again.
        run_id = f"correction-{gateway.digest('correction', old.id, new.content, new.data)[:16]}"
        step = _identity(origin, manifest) | {
            "runId": run_id,
            "userOrEvent": old.owner,
            "goal": f"Correct the memory {old.id}, for {caller.name}: {new.reason}",
            "memoryWrites": [_write(old, new)],
        }
        reply = await gateway[Evaluator].evaluate(caller, json.dumps(step).encode())
        if reply.decision != "allow" or not (kept := reply.checks[0].classification):
            raise Conflict(_refusal(reply))
        if not old.key:
            await gateway[Eraser].memory(caller, old.id, f"Corrected as {kept.id}.")
        closing = Closing(status="completed", reason="The memory was corrected.")
        await gateway[Runs].close(caller, run_id, old.tenant_id, closing)
        return kept.id


def _with_its_root(tx: Tx, caller: Key, memory_id: str) -> tuple[MemoryRecord, Run]:
    """The run that wrote it may be of an agent that only a delegation can start."""
    record = find_memory(tx, caller, memory_id)
    reach = Reach(record.tenant_id)
    run = find_run(tx, reach, record.run_id)
    return record, find_run(tx, reach, run.root_id) if run.root_id else run


def _identity(origin: Run, manifest: Manifest) -> JsonObject:
    """No model wrote this, so it names a prompt only for an agent that must."""
    agent, setting = manifest.agents.get(origin.agent), origin.setting
    return {
        "tenantId": origin.tenant_id,
        "agent": origin.agent,
        "roles": setting.roles,
        "route": setting.route,
        "promptVersion": setting.prompt_version if agent and agent.prompts else None,
    }


def _write(old: MemoryRecord, new: Correction) -> JsonObject:
    """A class that no finding explains was stated by the runtime, and so is stated again."""
    same = {"kind": old.kind, "key": old.key}
    is_stated = old.privacy != "internal" and not old.findings
    return same | {
        "privacy": old.privacy if is_stated else None,
        "content": new.content,
        "data": new.data,
        "consent": new.consent,
    }


def _refusal(reply: Evaluation) -> str:
    if reply.decision == "escalate" and (held := reply.checks[0].approval):
        return f"It waits for {held.role} to approve it. Once they have, send it again."
    said = dict.fromkeys(reason.message for reason in reply.all_reasons if reason.effect == "deny")
    return f"The policy denied this correction. {' '.join(said)}"
