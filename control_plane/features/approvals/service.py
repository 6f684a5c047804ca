"""Showing approvals to those who decide them, and taking their decisions."""

import asyncio
import time
from datetime import datetime
from functools import partial

from control_plane.domain.approvals import Approval
from control_plane.domain.errors import Conflict, Forbidden, NotFound
from control_plane.domain.events import ApprovalDecided
from control_plane.domain.keys import Key
from control_plane.domain.paging import Page
from control_plane.domain.state import Evidence, RunKey
from control_plane.domain.text import clip
from control_plane.domain.words import compact, when
from control_plane.features.approvals.model import (
    ApprovalDecision,
    ApprovalDetail,
    ApprovalFilter,
    Excerpt,
)
from control_plane.features.runs.spelling import Spelling
from control_plane.gateway import Service
from trace_store import approvals, ledgers
from trace_store.tx import Tx

_POLL_SECONDS = 0.2
_EVIDENCE_SHOWN = 20
_EXCERPT_LENGTH = 2000
_OF_A_DECISION = ("decidedBy", "decidedAt", "decisionReason")


class Approvals(Service):
    async def list(self, caller: Key, wanted: ApprovalFilter) -> Page[Approval]:
        wanted = await self._gateway[Spelling].of(caller, wanted)
        reach, after, now = caller.reach(wanted.tenant_id), wanted.after(2), self._gateway.now()
        found = await self._store.read(lambda tx: approvals.search(tx, reach, wanted, after, now))
        items, cursor = wanted.cut(found, partial(approvals.position, wanted))
        return Page[Approval](items=[item.at(now) for item in items], next_cursor=cursor)

    async def count(self, caller: Key, wanted: ApprovalFilter) -> int:
        wanted = await self._gateway[Spelling].of(caller, wanted)
        reach, now = caller.reach(wanted.tenant_id), self._gateway.now()
        return await self._store.read(lambda tx: approvals.count(tx, reach, wanted, now))

    async def get(self, caller: Key, approval_id: str, wait: float = 0) -> ApprovalDetail:
        """The row is the only signal, so a decision made on any replica ends the wait."""
        store, deadline = self._store, time.monotonic() + wait
        while True:
            approval = await store.read(lambda tx: self._find(tx, caller, approval_id))
            if approval.status != "pending" or (left := deadline - time.monotonic()) <= 0:
                break
            await asyncio.sleep(min(_POLL_SECONDS, left))
        run = RunKey(approval.tenant_id, approval.run_id)
        evidence = await store.read(lambda tx: approvals.latest_evidence(tx, run, _EVIDENCE_SHOWN))
        return ApprovalDetail(**dict(approval), evidence=[_excerpt(item) for item in evidence])

    async def decide(self, caller: Key, approval_id: str, ruling: ApprovalDecision) -> Approval:
        caller.require("approver")

        def write(tx: Tx) -> Approval:
            seen = self._find(tx, caller, approval_id)
            run = RunKey(seen.tenant_id, seen.run_id)
            ledger = ledgers.lock_run(tx, run)
            loaded, journal = ledger.fork(), self._gateway.journal(ledger, run)
            require_may_decide(caller, ledger.approvals[run.tenant_id, approval_id], journal.now)
            journal.record(
                ApprovalDecided(
                    **self._gateway.act_by(caller, ruling.reason),
                    approval_id=approval_id,
                    status="approved" if ruling.decision == "approve" else "rejected",
                )
            )
            ledgers.save(tx, loaded, ledger)
            return ledger.approvals[run.tenant_id, approval_id]

        return await self._store.write(write)

    def _find(self, tx: Tx, caller: Key, approval_id: str) -> Approval:
        approval = approvals.get(tx, caller.reach(), approval_id)
        if approval is None:
            raise NotFound(f"There is no approval {approval_id}.")
        return approval.at(self._gateway.now())


def require_may_decide(caller: Key, approval: Approval, now: datetime) -> None:
    if approval.role not in caller.approver_roles:
        raise Forbidden(f"This needs someone whose approverRoles include {approval.role}.")
    caller.require_other_than(approval.user_or_event)
    if (status := approval.status_at(now)) != "pending":
        decision = approval.to_json()
        raise Conflict(
            f"This approval is already {status}, so it cannot be decided.{_who_decided(approval)}",
            **{name: decision[name] for name in _OF_A_DECISION if name in decision},
        )


def _who_decided(approval: Approval) -> str:
    if not approval.decided_by:
        return ""
    verb = "rejected" if approval.status == "rejected" else "approved"
    why = f": {approval.decision_reason}" if approval.decision_reason else "."
    return f" {approval.decided_by} {verb} it at {when(approval.decided_at)}{why}"


def _excerpt(item: Evidence) -> Excerpt:
    content = "" if item.content is None else item.content
    text = content if isinstance(content, str) else compact(content)
    shown = clip(text, _EXCERPT_LENGTH)
    return Excerpt(source=item.source, tool=item.tool, trusted=item.trusted, text=shown)
