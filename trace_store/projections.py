"""Every row that follows from one run's events. Erasure rewrites them, and verify compares them."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Table, select, tuple_

from control_plane.domain.chain import Event
from control_plane.domain.errors import Unavailable
from control_plane.domain.fold import fold
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import RunKey
from control_plane.domain.times import stamp
from trace_store import backlog, check_index, log, rows, run_text, search_index, vectors
from trace_store import tables as t
from trace_store.tx import Tx, Values

Projection = dict[Table, list[Values]]


def project(ledger: Ledger, events: Sequence[Event], indexed_through: int) -> Projection:
    """`ledger` is the fold of `events`."""
    starts = {key: stamp(run.started_at) for key, run in ledger.runs.items()}
    at_once = search_index.index_rows(ledger, events)
    behind = check_index.rows_of((e for e in events if e.position <= indexed_through), starts)
    return {
        t.runs: [rows.run_row(run) for run in ledger.runs.values()],
        t.calls: [rows.call_row(call) for call in ledger.calls.values()],
        t.claims: [rows.claim_row(key, claim) for key, claim in ledger.claims.items() if claim],
        t.evidence: [rows.evidence_row(item) for item in ledger.evidence.values()],
        t.approvals: [rows.approval_row(approval) for approval in ledger.approvals.values()],
        **at_once,
        **behind,
        t.terms: at_once[t.terms] + behind[t.terms],
    }


def key_of(table: Table, row: Values) -> tuple[object, ...]:
    return tuple(row[column.name] for column in table.primary_key)


def replace(tx: Tx, before: Sequence[Event], after: Sequence[Event]) -> None:
    indexed = backlog.hold(tx)
    old, new = project(fold(before), before, indexed), project(fold(after), after, indexed)
    for table in new:
        tx.delete(table, [key_of(table, row) for row in old[table]])
        tx.insert(table, new[table])
    run_text.forget(tx, (event for event in after if event.payload is None))
    vectors.forget(tx, [row for row in old[t.memories] if row not in new[t.memories]])


def rebuild(tx: Tx) -> None:
    """Make every run's rows from its events, a few runs at a time."""
    key, after = (t.runs.c.tenant_id, t.runs.c.run_id), ("", "")
    while found := tx.all(select(*key).where(tuple_(*key) > after).order_by(*key).limit(100)):
        made: Projection = defaultdict(list)
        for after in map(RunKey._make, found):
            try:
                events = log.chain(tx, after)
                projection = project(fold(events), events, indexed_through=0)
            except (ValueError, KeyError, TypeError) as error:
                raise Unavailable(
                    f"The events of the run {after.run_id} of {after.tenant_id} are damaged, so "
                    "the database cannot be upgraded. `esclusa verify` says more."
                ) from error
            for table, each in projection.items():
                made[table] += each
        for table, each in made.items():
            tx.upsert(table, each)
