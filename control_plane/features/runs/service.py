"""Reading runs, which every role may do within its pins, and closing them."""

from collections.abc import Sequence
from functools import partial

from control_plane.domain.chain import Event
from control_plane.domain.decisions import Ending
from control_plane.domain.errors import Conflict, NotFound
from control_plane.domain.events import ApprovalEnded, RunClosed
from control_plane.domain.journal import Journal
from control_plane.domain.keys import Key, Reach
from control_plane.domain.paging import Page
from control_plane.domain.state import Run, RunKey
from control_plane.domain.text import some_of
from control_plane.domain.trace import ReferenceRunTrace, RunSummary
from control_plane.features.runs.family import family_trace
from control_plane.features.runs.model import Closing, EventPaging, EventView, RunFilter, Total
from control_plane.features.runs.spelling import Spelling
from control_plane.features.runs.trace_builder import summary_of
from control_plane.gateway import Service
from control_plane.indexing import Indexes
from trace_store import ledgers, log, run_filter, runs
from trace_store.tx import Tx
from trace_store.verify.findings import Damage
from trace_store.verify.one_run import verify_run

_LONG_READ_SECONDS = 60


class Runs(Service):
    async def list(self, caller: Key, wanted: RunFilter) -> Page[RunSummary]:
        wanted, now = await self._meant(caller, wanted), self._gateway.now()
        found, cursor = await self._store.read(lambda tx: self._search(tx, caller, wanted))
        summaries = [summary_of(run, now, self._gateway.settings.idle_time) for run in found]
        return Page[RunSummary](items=summaries, next_cursor=cursor)

    async def total(
        self, caller: Key, wanted: RunFilter, seconds: float = _LONG_READ_SECONDS
    ) -> Total:
        wanted = await self._meant(caller, wanted)
        reach, moment = caller.reach(wanted.tenant_id), self._gateway.moment()
        return await self._store.report(
            lambda tx: run_filter.total(tx, reach, wanted, self._gateway.digest, moment),
            (caller.tenant_id, "total"),
            seconds,
        )

    async def named(self, caller: Key, run_id: str, tenant_id: str | None) -> Sequence[RunSummary]:
        """Several, if tenants share the id."""
        found = await self._store.read(lambda tx: runs.named(tx, caller.reach(tenant_id), run_id))
        now, idle_time = self._gateway.now(), self._gateway.settings.idle_time
        return [summary_of(run, now, idle_time) for run in found]

    async def traces(self, caller: Key, wanted: RunFilter) -> Page[ReferenceRunTrace]:
        wanted = await self._meant(caller, wanted)

        def read(tx: Tx) -> Page[ReferenceRunTrace]:
            found, cursor = self._search(tx, caller, wanted)
            traces = [self._trace(tx, run) for run in found]
            return Page[ReferenceRunTrace](items=traces, next_cursor=cursor)

        return await self._store.report(read, caller.tenant_id, _LONG_READ_SECONDS)

    async def trace(self, caller: Key, run_id: str, tenant_id: str | None) -> ReferenceRunTrace:
        return await self._store.read(
            lambda tx: self._trace(tx, find_run(tx, caller.reach(tenant_id), run_id))
        )

    async def damage(self, caller: Key, run_id: str, tenant_id: str | None) -> Sequence[Damage]:
        """Empty if the run verifies."""
        return await self._store.report(
            lambda tx: verify_run(tx, find_run(tx, caller.reach(tenant_id), run_id).key),
            (caller.tenant_id, "one run"),
            _LONG_READ_SECONDS,
        )

    async def events(self, caller: Key, run_id: str, paging: EventPaging) -> Page[EventView]:
        after = paging.after_number() or 0

        def read(tx: Tx) -> Sequence[Event]:
            run = find_run(tx, caller.reach(paging.tenant_id), run_id)
            return log.page(tx, run.key, after, paging.limit + 1)

        events, cursor = paging.cut(await self._store.read(read), lambda e: [str(e.seq)])
        return Page[EventView](items=[EventView.of(event) for event in events], next_cursor=cursor)

    async def close(
        self, caller: Key, run_id: str, tenant_id: str | None, closing: Closing
    ) -> ReferenceRunTrace:
        caller.require("agent")

        def write(tx: Tx) -> Run:
            key = find_run(tx, caller.reach(tenant_id), run_id).key
            ledger = ledgers.lock_run(tx, key)
            loaded, journal = ledger.fork(), self._gateway.journal(ledger, key)
            if _needs_closing(journal.run, closing.status):
                _withdraw_approvals(journal)
                act = self._gateway.act_by(caller, closing.reason)
                journal.record(RunClosed(**act, status=closing.status))
                ledgers.save(tx, loaded, ledger)
            return journal.run

        def withdraw(key: RunKey, tx: Tx) -> None:
            ledger = ledgers.lock_run(tx, key)
            loaded = ledger.fork()
            _withdraw_approvals(self._gateway.journal(ledger, key))
            if ledger.events:
                ledgers.save(tx, loaded, ledger)

        closed = await self._store.write(write)
        if closed.has_delegated:  # nothing below it can be allowed now; one run is locked at a time
            for run in await self._store.read(lambda tx: runs.family(tx, closed)):
                if run.has_approvals and run.is_below(closed):
                    await self._store.write(partial(withdraw, run.key))
        return await self.trace(caller, run_id, tenant_id)

    async def _meant(self, caller: Key, wanted: RunFilter) -> RunFilter:
        if wanted.looks_inside:
            await self._gateway[Indexes].catch_up()
        return await self._gateway[Spelling].of(caller, wanted)

    def _search(self, tx: Tx, caller: Key, wanted: RunFilter) -> tuple[Sequence[Run], str | None]:
        reach, moment = caller.reach(wanted.tenant_id), self._gateway.moment()
        found = run_filter.search(tx, reach, wanted, wanted.after(3), self._gateway.digest, moment)
        return wanted.cut(found, runs.position)

    def _trace(self, tx: Tx, run: Run) -> ReferenceRunTrace:
        return family_trace(tx, run, self._gateway.now(), self._gateway.settings.idle_time)


def find_run(tx: Tx, reach: Reach, run_id: str) -> Run:
    found = runs.named(tx, reach, run_id)
    if not found:
        raise NotFound(f"There is no run {run_id}.")
    if len(found) > 1:
        tenants = some_of(sorted(run.tenant_id for run in found))
        raise Conflict(f"Several tenants have a run {run_id} ({tenants}). Add tenantId to choose.")
    return found[0]


def _withdraw_approvals(journal: Journal) -> None:
    for approval in journal.approvals():
        if approval.is_live(journal.now):
            journal.record(ApprovalEnded(approval_id=approval.id, status="withdrawn"))


def _needs_closing(run: Run, status: Ending) -> bool:
    if run.closed and run.outcome.status != status:
        raise Conflict(f"This run was already closed as {run.outcome.status}.")
    if status == "completed" and run.lacks_evidence:
        raise Conflict(
            "Its last answer was denied for its evidence, so it cannot end as completed. "
            "Send an answer that is allowed, or close it as evidence_missing."
        )
    return not run.closed
