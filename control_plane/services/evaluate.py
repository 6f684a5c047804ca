"""Judging one step, whichever way it came in."""

import asyncio
from dataclasses import dataclass
from functools import partial

from control_plane.checkpoints.prepare import prepare
from control_plane.core.decisions import Evaluation
from control_plane.core.errors import Refusal
from control_plane.core.keys import Key
from control_plane.core.model import Json
from control_plane.core.proposals import Step
from control_plane.services.active_policy import ActivePolicy, Loaded
from control_plane.services.backend import Backend, new_id
from control_plane.services.batch import Again, Job
from control_plane.services.queue import StepQueue

SMALL_BODY = 8192
"""Up to this many bytes, a thread would cost more than the work that it took off the event loop."""


@dataclass(frozen=True)
class Envelope:
    """How a step arrived."""

    body: Json = None
    """As parsed, so that spacing and the order of keys make no other body of it."""
    size: int = 0
    idempotency_key: str | None = None
    trace_id: str | None = None


class Evaluator:
    def __init__(self, backend: Backend, policy: ActivePolicy) -> None:
        self._backend, self._policy = backend, policy
        self._queue = StepQueue(backend)

    async def evaluate(self, caller: Key, step: Step, envelope: Envelope) -> Evaluation:
        caller.require("agent")
        while True:
            async with self._policy.use() as loaded:
                result = await self._queue.decide(await self._job(caller, step, envelope, loaded))
            match result:
                case Refusal():
                    raise result
                case Again(run_id=None):
                    await self._policy.refresh()
                case Again(run_id=run_id):
                    step = step.model_copy(update={"run_id": run_id})
                case _:
                    return result

    async def drain(self) -> None:
        await self._queue.drain()

    async def _job(self, caller: Key, step: Step, envelope: Envelope, loaded: Loaded) -> Job:
        digest = self._backend.digest
        work = partial(
            prepare,
            step,
            caller,
            loaded.policy,
            limits=self._backend.limits,
            digest=digest,
            new_id=new_id,
            trace_id=envelope.trace_id,
        )
        prepared = work() if envelope.size <= SMALL_BODY else await asyncio.to_thread(work)
        if envelope.idempotency_key is None:
            return Job(prepared, loaded)
        name = (caller.tenant_id or "", digest("transmission", caller.id, envelope.idempotency_key))
        return Job(prepared, loaded, name, digest("body", envelope.body))
