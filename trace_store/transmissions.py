"""Replies kept for the `Idempotency-Key` header, so that one lost on the wire can be had again."""

from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import select

from control_plane.domain.decisions import Evaluation
from control_plane.domain.model import Record
from control_plane.domain.state import RunKey
from control_plane.domain.times import stamp
from trace_store.tables import transmissions
from trace_store.tx import Tx, Values

KEPT_FOR = timedelta(hours=24)

TransmissionKey = tuple[str, str]
"""The API key's tenant, and a digest of the API key's id with the header."""


class Transmission(Record):
    body_digest: str
    tenant_id: str
    reply: Evaluation


def row_of(key: TransmissionKey, sent: Transmission, now: datetime) -> Values:
    return {
        "tenant_id": key[0],
        "id": key[1],
        "run_tenant_id": sent.tenant_id,
        "run_id": sent.reply.run_id,
        "at": stamp(now),
        "state": sent.model_dump_json(),
    }


def rewrite_replies(tx: Tx, run: RunKey, edit: Callable[[Evaluation], Evaluation]) -> None:
    rows = []
    for row in tx.lookup(transmissions, [run], by=("run_tenant_id", "run_id")):
        sent = Transmission.model_validate_json(row.state)
        edited = sent.model_copy(update={"reply": edit(sent.reply)})
        rows.append(row._asdict() | {"state": edited.model_dump_json()})
    tx.upsert(transmissions, rows)


def forget_some_old(tx: Tx, now: datetime) -> int:
    """A little at a time, so that no decision waits long behind it."""
    is_old = transmissions.c.at <= stamp(now - KEPT_FOR)
    query = select(transmissions.c.tenant_id, transmissions.c.id).where(is_old).limit(500)
    tx.delete(transmissions, old := tx.all(query.with_for_update(skip_locked=True)))
    return len(old)
