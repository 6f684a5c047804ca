"""Changing a run under its lock, for acts that are rare: approving, closing, grading, erasing."""

from collections.abc import Collection

from control_plane.domain.approvals import Approval
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import Run, RunKey
from trace_store import tables as t
from trace_store.change import change_of
from trace_store.dialect import Lock
from trace_store.tx import Tx


def lock_run(tx: Tx, key: RunKey) -> Ledger:
    return lock_runs(tx, [key])


def lock_runs(tx: Tx, keys: Collection[RunKey]) -> Ledger:
    """With their approvals. A step of one of them that commits meanwhile is judged again."""
    tx.lock(Lock.RUN, keys)
    found = (Run.model_validate_json(row.state) for row in tx.lookup(t.runs, keys))
    ledger = Ledger(runs={run.key: run for run in found})
    for row in tx.lookup(t.approvals, keys, by=RunKey._fields):
        ledger.approvals[row.tenant_id, row.id] = Approval.model_validate_json(row.state)
    return ledger


def save(tx: Tx, loaded: Ledger, ledger: Ledger) -> None:
    change = change_of(loaded, ledger)
    assert not change.drop, "only a step gives up a claim, a switch or a strike"
    for name, rows in change.put.items():
        tx.upsert(t.metadata.tables[name], rows)
    tx.events += change.events
