"""A tenant's state twice over: as it is stored, and as its events fold."""

import asyncio
from collections import Counter as Sums
from contextlib import closing

from control_plane.core.approvals import Approval
from control_plane.core.budgets import Bucket, Counter
from control_plane.core.ledger import fold
from control_plane.core.state import Call, Evidence, Run
from trace_store import log, rows, tables
from trace_store.store import Store


def assert_events_fold_to_what_is_stored(database, tenant_id):
    with closing(Store(database)) as store:
        asyncio.run(store.read(lambda tx: _compare(tx, tenant_id)))


def _compare(tx, tenant_id):
    def stored(table, shape, *key):
        return {
            tuple(getattr(row, column) for column in key): shape.model_validate_json(row.state)
            for row in tx.all(table.select().filter_by(tenant_id=tenant_id))
        }

    runs = stored(tables.runs, Run, "tenant_id", "run_id")
    folds = [fold(log.chain(tx, run.key)) for run in runs.values()]

    def folded(part):
        return {key: value for ledger in folds for key, value in getattr(ledger, part).items()}

    assert folded("runs") == runs
    assert folded("calls") == stored(tables.calls, Call, "tenant_id", "run_id", "call_id")
    assert folded("approvals") == stored(tables.approvals, Approval, "tenant_id", "id")
    assert folded("evidence") == stored(tables.evidence, Evidence, "tenant_id", "run_id", "seq")

    sums = Sums()
    for ledger in folds:
        for bucket, counter in ledger.counters.items():
            sums[tuple(rows.bucket_key(bucket).values())] += counter.used
    counters = stored(tables.counters, Counter, *Bucket._fields)
    assert dict(sums) == {key: counter.used for key, counter in counters.items()}
