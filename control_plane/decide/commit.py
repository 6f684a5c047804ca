"""The one path of every decision: lock, read, ask, append, commit, and only then answer."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from control_plane.adapters.telemetry.timing import TimedJournal
from control_plane.decide.judge import judge, resend
from control_plane.decide.prepare import Prepared
from control_plane.decide.rounds import run_together
from control_plane.decide.verdicts import Asking
from control_plane.domain.decisions import Evaluation
from control_plane.domain.errors import Invalid, Refusal, Unauthenticated
from control_plane.domain.ledger import Ledger, Needs
from control_plane.domain.state import SecretMark
from control_plane.gateway import Gateway, new_id
from control_plane.policy.active import Loaded
from control_plane.policy.engine import Superseded
from trace_store import keys, ledgers, policies, transmissions
from trace_store.transmissions import Transmission, TransmissionKey
from trace_store.tx import Tx


@dataclass(eq=False)
class Job:
    prepared: Prepared
    loaded: Loaded
    transmission: TransmissionKey | None = None
    body_digest: str = ""
    since: float = field(default_factory=time.monotonic)
    journal: TimedJournal = field(init=False, repr=False)
    """That of its last judging, which is the one that was committed."""


@dataclass(frozen=True)
class Again:
    """The step was prepared on a wrong footing, and must be prepared again."""

    run_id: str | None = None
    """The id that its first transmission was given. Absent if the policy version moved."""
    marks: Sequence[SecretMark] = ()


Result = Evaluation | Refusal | Again


async def decide_together(gateway: Gateway, jobs: list[Job]) -> list[Result]:
    """The jobs share a policy version, and no two share a run or a transmission."""
    batch = _Batch(gateway, jobs)
    reads_evidence = any(job.prepared.reads_evidence for job in jobs)
    async with gateway.store.transaction() as transaction:
        await transaction.run(batch.lock_and_read)
        open_jobs = [job for job in jobs if job not in batch.results]
        steps = [batch.judge(job) for job in open_jobs]
        try:
            judged = await run_together(
                jobs[0].loaded.engine, steps, gateway.settings.policy_seconds, reads_evidence
            )
        except Superseded:
            return [Again() for _ in jobs]
        batch.results.update(zip(open_jobs, judged, strict=True))
        await transaction.commit(batch.write)
    return [batch.results[job] for job in jobs]


class _Batch:
    now: datetime
    ledger: Ledger
    loaded: Ledger
    sent: dict[TransmissionKey, Transmission]

    def __init__(self, gateway: Gateway, jobs: list[Job]) -> None:
        self.gateway, self.jobs = gateway, jobs
        self.results: dict[Job, Result] = {}

    def lock_and_read(self, tx: Tx) -> None:
        steps = [job.prepared for job in self.jobs]
        named = [job.transmission for job in self.jobs if job.transmission]
        self.sent = transmissions.lock(tx, named, self.gateway.now())
        calls = [call for step in steps for call in step.calls]
        self.ledger = ledgers.lock_runs(tx, [step.run for step in steps], calls)
        self.now = self.gateway.now()
        needs = Needs()
        for job in self.jobs:
            try:
                job.prepared.add_needs(needs, self.ledger, self.now)
            except Refusal as refusal:
                self.results[job] = refusal
        ledgers.lock_shared(tx, self.ledger, needs, self.now)
        self.loaded = self.ledger.fork()

        # Read last, with every lock held: nothing that an admin was told is done can be missed.
        version = policies.active(tx)
        valid_keys = keys.still_valid(tx, (step.identity.caller for step in steps))
        for job in self.jobs:
            if obstacle := self._obstacle(job, version, valid_keys):
                self.results[job] = obstacle

    def _obstacle(self, job: Job, version: str | None, valid_keys: set[str]) -> Result | None:
        if job.prepared.identity.caller.id not in valid_keys:
            return Unauthenticated("This key has been revoked.")
        if job.loaded.policy.version != version:
            return Again()
        first = self._first_sending(job)
        if first and first.body_digest != job.body_digest:
            return Invalid("Idempotency-Key", "it was already used for another body; use a new one")
        if first and first.reply.run_id != job.prepared.run.run_id:
            return Again(first.reply.run_id)
        run = self.ledger.runs.get(job.prepared.run)
        if run and run.secret_marks and run.secret_marks != job.prepared.known_marks:
            return Again(job.prepared.step.run_id, run.secret_marks)
        return None

    def judge(self, job: Job) -> Asking[Evaluation]:
        journal = job.journal = TimedJournal(self.ledger, job.prepared.run, self.now, new_id)
        if first := self._first_sending(job):
            return resend(journal, job.prepared, first.reply)
        return (yield from judge(journal, job.prepared))

    def write(self, tx: Tx) -> None:
        replies = {}
        for job, reply in self.results.items():
            if job.transmission and isinstance(reply, Evaluation) and not reply.replayed:
                replies[job.transmission] = Transmission(
                    body_digest=job.body_digest, tenant_id=job.prepared.run.tenant_id, reply=reply
                )
        transmissions.keep(tx, replies.items(), self.now)
        ledgers.save(tx, self.loaded, self.ledger)

    def _first_sending(self, job: Job) -> Transmission | None:
        return self.sent.get(job.transmission) if job.transmission else None
