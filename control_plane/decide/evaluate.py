"""Judging one step, whichever way it came in."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from control_plane.adapters.telemetry.decided import Decided
from control_plane.decide.claims_ahead import weigh_ahead
from control_plane.decide.commit import Again, Job
from control_plane.decide.prepare import prepare
from control_plane.decide.queue import StepQueue
from control_plane.domain.decisions import Evaluation
from control_plane.domain.errors import Refusal
from control_plane.domain.keys import Key
from control_plane.domain.limits import SMALL_BODY
from control_plane.domain.model import Json
from control_plane.domain.state import SecretMark
from control_plane.domain.step import Step
from control_plane.gateway import Gateway, new_id
from control_plane.policy.active import Loaded

_ON_THE_LOOP = 0.005
"""A small step that takes longer than this has met a slow pattern, and starts over on a thread."""


@dataclass(frozen=True)
class Envelope:
    """How a step arrived."""

    body: Json = None
    """As parsed, so that spacing and the order of keys make no other body of it."""
    size: int = 0
    idempotency_key: str | None = None
    traceparent: str | None = None


class Evaluator:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self._policy, self._reporter = gateway, gateway.policy, gateway.reporter
        self._queue = StepQueue(gateway)
        gateway.reporter.metrics.watch_queue(self._queue.depth)

    async def evaluate(self, caller: Key, step: Step, envelope: Envelope) -> Evaluation:
        caller.require("agent")
        begun = self._reporter.begin(envelope.traceparent)
        try:
            decided = await self._decide(caller, step, envelope, begun.trace_id)
        except BaseException as error:
            self._reporter.failed(begun, error)
            raise
        self._reporter.decided(begun, decided)
        return decided.evaluation

    async def drain(self) -> None:
        await self._queue.drain()

    async def _decide(
        self, caller: Key, step: Step, envelope: Envelope, trace_id: str | None
    ) -> Decided:
        marks: Sequence[SecretMark] = ()
        while True:
            async with self._policy.use() as loaded:
                job = await self._job(caller, step, envelope, loaded, trace_id, marks)
                result = await self._queue.decide(job)
            match result:
                case Refusal():
                    raise result
                case Again(run_id=None):
                    await self._policy.refresh()
                case Again(run_id=run_id, marks=marks):
                    step = step.model_copy(update={"run_id": run_id})
                case _:
                    return Decided(result, job.journal, loaded.policy.manifest)

    async def _job(
        self,
        caller: Key,
        step: Step,
        envelope: Envelope,
        loaded: Loaded,
        trace_id: str | None,
        marks: Sequence[SecretMark],
    ) -> Job:
        digest, models = self._gateway.digest, self._gateway.models
        work = partial(
            prepare,
            step,
            caller,
            loaded.policy,
            limits=self._gateway.settings,
            digest=digest,
            new_id=new_id,
            trace_id=trace_id,
            find_entities=models.find_entities,
            marks=marks,
        )
        needs_model = bool(models.find_entities and step.memory_writes)
        is_small = envelope.size <= SMALL_BODY and not needs_model
        prepared = work(seconds=_ON_THE_LOOP) if is_small else None
        if prepared is None or any(case.ran_out_of_time for case in prepared.cases):
            prepared = await asyncio.to_thread(work)
        await weigh_ahead(self._gateway, prepared, models.entail)
        if envelope.idempotency_key is None:
            return Job(prepared, loaded)
        name = (caller.tenant_id or "", digest("transmission", caller.id, envelope.idempotency_key))
        return Job(prepared, loaded, name, digest("body", envelope.body))
