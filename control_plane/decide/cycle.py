"""The one path of every decision: prepare, read, judge, commit, and only then answer.

No lock is held while a step is judged. Its commit goes ahead only if what it read still holds;
if not, the step is read and judged again.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import cast

from control_plane.adapters.telemetry.decided import Decided
from control_plane.adapters.telemetry.timing import TimedJournal
from control_plane.decide.inquiry import Inquiry
from control_plane.decide.judge import judge, resend
from control_plane.decide.prepare import Prepared, prepare
from control_plane.detect.provenance import Tracer
from control_plane.domain.errors import Invalid, Overloaded, Unauthenticated
from control_plane.domain.kept import Kept
from control_plane.domain.keys import Key
from control_plane.domain.limits import TooHeavy
from control_plane.domain.state import Run, SecretMark
from control_plane.domain.step import Step
from control_plane.gateway import Gateway, new_id
from control_plane.policy.active import Loaded
from control_plane.policy.engine import Engine, Question, Reply, Superseded
from control_plane.proposals.context import Models, Policy
from control_plane.proposals.kinds import proposals_in
from control_plane.scheduling.turns import Turns
from control_plane.web.bodies import Body
from trace_store.snapshot import Outdated, Snapshot
from trace_store.transmissions import Transmission

# What still counts as little work, for the quick lane.
_FEW_PROPOSALS = 16
_LITTLE_TO_CITE, _LITTLE_TO_TRACE = 16 * 1024, 48 * 1024
_PATTERN_SECONDS = 0.005

_KEPT_EVIDENCE_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Arrival:
    caller: Key
    tenant: str
    """Whose turn it takes."""
    idempotency_key: str | None
    trace_id: str | None
    now: datetime
    """The step is judged as of this moment."""
    deadline: float
    is_dry: bool = False
    """It is judged as any step is, and nothing is recorded."""

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True)
class Lane:
    """Where steps are decided. The quick lane raises `TooHeavy` rather than do much work."""

    is_quick: bool
    ask: Callable[[str, Engine, Question, float], Awaitable[Reply]]
    models: Models
    kept: Kept = field(default_factory=lambda: Kept(_KEPT_EVIDENCE_BYTES))
    retries: Turns = field(default_factory=lambda: Turns(math.inf, each=1))
    """Steps that got in each other's way go again one at a time, so that each of them ends."""


class Cycle:
    def __init__(self, gateway: Gateway, lane: Lane, arrival: Arrival, body: Body[Step]) -> None:
        self._gateway, self._lane, self._arrival = gateway, lane, arrival
        self._step = body.value
        self._marks: Sequence[SecretMark] = ()
        self._prepared: Prepared | None = None
        self._transmission, self._body_digest = None, ""
        if (header := arrival.idempotency_key) is not None:
            caller, digest = arrival.caller, gateway.digest
            self._transmission = (caller.tenant_id or "", digest("transmission", caller.id, header))
            self._body_digest = digest("body", body.json)

    async def decide(self) -> Decided:
        arrival, conflicts = self._arrival, 0
        while (left := arrival.seconds_left) > 0:
            turn = self._lane.retries.take(arrival.tenant, left) if conflicts else nullcontext()
            try:
                async with turn, self._gateway.policy.use() as loaded:
                    if decided := await self._attempt(loaded):
                        return decided
            except Superseded:
                await self._gateway.policy.refresh()
            except Outdated:
                await asyncio.sleep(min(0.001 * conflicts**2, 0.1))
                conflicts += 1
        raise Overloaded

    async def _attempt(self, loaded: Loaded) -> Decided | None:
        """`None` if the store showed that the step must be prepared otherwise."""
        arrival, settings = self._arrival, self._gateway.settings
        await _fall_in_step()
        prepared = self._prepare(loaded.policy)
        await _fall_in_step()
        if (snapshot := await self._read(prepared)) is None:
            return None

        await _fall_in_step()
        before, first = snapshot.ledger.fork(), snapshot.first_sending
        journal = TimedJournal(snapshot.ledger, prepared.run, arrival.now, new_id)
        ask = partial(self._lane.ask, arrival.tenant, loaded.engine)
        inquiry = Inquiry(ask, loaded.engine.silences, settings.policy_seconds, arrival.deadline)
        if first:
            reply = resend(journal, prepared, first.reply)
        else:
            reply = await inquiry.conduct(judge(journal, prepared))

        if snapshot.ledger.events and not arrival.is_dry:
            sent = None
            if self._transmission and not first:
                tenant_id = prepared.run.tenant_id
                sent = Transmission(body_digest=self._body_digest, tenant_id=tenant_id, reply=reply)
            await _fall_in_step()
            await snapshot.commit(before, sent)
        return Decided.of(reply, journal, loaded.policy.manifest, inquiry.slowest)

    def _prepare(self, policy: Policy) -> Prepared:
        if self._prepared and self._prepared.context.policy is policy:
            return self._prepared
        step, lane = self._step, self._lane
        heard = step.said if policy.names["message"] else ()
        if (
            lane.is_quick
            and len([*proposals_in(step), *step.tool_results, *heard]) > _FEW_PROPOSALS
        ):
            raise TooHeavy
        self._prepared = prepare(
            step,
            self._arrival.caller,
            policy,
            limits=self._gateway.settings,
            digest=self._gateway.digest,
            new_id=new_id,
            trace_id=self._arrival.trace_id,
            seconds=_PATTERN_SECONDS if lane.is_quick else None,
            models=lane.models,
            kept=lane.kept,
            marks=self._marks,
        )
        if lane.is_quick and any(case.ran_out_of_time for case in self._prepared.cases):
            raise TooHeavy
        return self._prepared

    async def _read(self, prepared: Prepared) -> Snapshot | None:
        now, store, caller = self._arrival.now, self._gateway.store.steps, self._arrival.caller
        snapshot = Snapshot(
            store, prepared.run, caller, self._transmission, now, self._lane.is_quick
        )
        await snapshot.read(prepared.needs(snapshot.ledger, now))
        if not snapshot.key_is_valid:
            raise Unauthenticated("This key has been revoked.")
        if snapshot.policy_version != prepared.context.policy.version:
            raise Superseded

        first = snapshot.first_sending
        if first and first.body_digest != self._body_digest:
            raise Invalid("Idempotency-Key", "it was already used for another body; use a new one")
        if first and first.reply.run_id != prepared.run.run_id:  # the id was generated
            self._step = self._step.model_copy(update={"run_id": first.reply.run_id})
            self._prepared = None
        else:
            await self._read_on(snapshot, prepared, is_repeat=bool(first))
        return snapshot if self._prepared else None

    async def _read_on(self, snapshot: Snapshot, prepared: Prepared, is_repeat: bool) -> None:
        """What could not be named before the run was known, or the parent of a new child."""
        runs, named = snapshot.ledger.runs, prepared.identity.delegated_by
        run = runs.get(prepared.run)
        known = run or (runs.get(prepared.run._replace(run_id=named.run_id)) if named else None)
        if known is None:
            return
        if known.secret_marks and known.secret_marks != self._marks:
            self._marks, self._prepared = known.secret_marks, None
            return
        await snapshot.read(prepared.needs(snapshot.ledger, self._arrival.now))
        if is_repeat or known.closed:
            return
        if run:
            await self._read_evidence(snapshot, prepared, run)
        if any(case.traces for case in prepared.cases):
            for each in [*await snapshot.whole(link.run_id for link in known.above), known]:
                snapshot.ledger.tracers[each.key] = await self._tracer(snapshot, each)

    async def _read_evidence(self, snapshot: Snapshot, prepared: Prepared, run: Run) -> None:
        if cited := [source for case in prepared.cases for source in case.cites(run)]:
            for item in await snapshot.evidence_from(cited, _LITTLE_TO_CITE):
                snapshot.ledger.evidence[(*run.key, item.seq)] = item
        if (turns := run.conversation) and prepared.reads_messages:
            places = [turns.user, turns.answered, turns.assistant]
            await snapshot.read_messages(places, _LITTLE_TO_CITE)

    async def _tracer(self, snapshot: Snapshot, run: Run) -> Tracer:
        """Only the evidence that this process has not yet read is read."""
        tracer, kept = Tracer(), self._lane.kept.get(run.key)
        if kept and kept[1:] == (run.seq, run.head):  # as a waiting parent is
            return cast(Tracer, kept[0])
        if kept and await snapshot.has_event(run.key, *kept[1:]):
            tracer = kept[0]
        added = await snapshot.evidence_after(run.key, tracer.through, _LITTLE_TO_TRACE)
        tracer = tracer.extended(added, self._gateway.settings.max_depth)
        self._lane.kept.put(run.key, (tracer, run.seq, run.head), tracer.size + 1000)
        return tracer


async def _fall_in_step() -> None:
    """Lets the other steps get this far. A stage's code is then still in the processor's cache."""
    await asyncio.sleep(0)
