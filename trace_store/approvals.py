"""Finding approvals, and the evidence that an approver is shown."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import and_, func, select, tuple_

from control_plane.domain.approvals import Approval
from control_plane.domain.fold import evidence_in
from control_plane.domain.keys import Reach
from control_plane.domain.state import Evidence, RunKey
from control_plane.domain.times import stamp
from control_plane.features.approvals.model import ApprovalFilter
from trace_store import log
from trace_store.runs import Condition, by_key, within
from trace_store.tables import approvals, events, evidence
from trace_store.tx import Tx


def get(tx: Tx, reach: Reach, approval_id: str) -> Approval | None:
    query = select(approvals.c.state).where(approvals.c.id == approval_id)
    found = tx.all(query.where(*within(approvals, reach)))
    return Approval.model_validate_json(found[0].state) if found else None


def position(wanted: ApprovalFilter, approval: Approval) -> list[str]:
    return [stamp(approval.settles_at if wanted.settled else approval.requested_at), approval.id]


def search(
    tx: Tx, reach: Reach, wanted: ApprovalFilter, after: list[str] | None, now: datetime
) -> list[Approval]:
    query = select(approvals.c.state).where(*_meeting(reach, wanted, stamp(now)))
    order = (approvals.c.settles_at if wanted.settled else approvals.c.requested_at, approvals.c.id)
    if after:
        query = query.where(tuple_(*order) < tuple(after))
    found = tx.all(query.order_by(*(column.desc() for column in order)).limit(wanted.limit + 1))
    return [Approval.model_validate_json(row.state) for row in found]


def count(tx: Tx, reach: Reach, wanted: ApprovalFilter, now: datetime) -> int:
    query = select(func.count()).select_from(approvals).where(*_meeting(reach, wanted, stamp(now)))
    return int(tx.all(query)[0][0])


def latest_evidence(tx: Tx, key: RunKey, limit: int) -> list[Evidence]:
    [run] = by_key(tx, [key])
    query = select(evidence.c.seq, evidence.c.call_seq).filter_by(**run.key._asdict())
    found = tx.all(query.order_by(evidence.c.seq.desc()).limit(limit))
    seqs = {seq for row in found for seq in row if seq}
    if run.erased_at:
        held = [event for event in log.chain(tx, run.key) if event.seq in seqs]
    else:
        held = [log.event_of(row) for row in tx.lookup(events, [(*run.key, seq) for seq in seqs])]
    return evidence_in(run, held)


def _meeting(reach: Reach, wanted: ApprovalFilter, now: str) -> Iterator[Condition]:
    yield from within(approvals, reach)
    for name in ("run_id", "role"):
        if value := getattr(wanted, name):
            yield approvals.c[name] == value
    if wanted.status:
        yield _has_status(wanted.status, now)
    if wanted.settled == "decided":
        yield approvals.c.waited_ms.is_not(None)
    elif wanted.settled:
        yield ~_has_status("pending", now)
    if wanted.since:
        yield approvals.c.requested_at >= stamp(wanted.since)
    if wanted.until:
        yield approvals.c.requested_at < stamp(wanted.until)


def _has_status(status: str, now: str) -> Condition:
    """`Approval.status_at`, in SQL."""
    live = ("pending", "approved")
    if status == "expired":
        return and_(approvals.c.status.in_(live), approvals.c.expires_at <= now)
    if status in live:
        return and_(approvals.c.status == status, approvals.c.expires_at > now)
    return approvals.c.status == status
