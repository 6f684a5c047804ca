"""A run's calls, for a runtime that cannot name the one that it means."""

from sqlalchemy import select

from control_plane.domain.state import Call, RunKey
from trace_store import tables as t
from trace_store.log import event_of
from trace_store.rows import call_from
from trace_store.tx import Tx


def pending(tx: Tx, key: RunKey) -> list[Call]:
    """Those that were allowed and have no result of any kind, the oldest first."""
    same = (t.events.c[name] == t.calls.c[name] for name in ("tenant_id", "run_id", "seq"))
    query = select(t.events, t.calls.c.state).where(
        *same,
        t.calls.c.tenant_id == key.tenant_id,
        t.calls.c.run_id == key.run_id,
        ~t.calls.c.state.contains('"result"'),
    )
    found = (call_from(row.state, event_of(row)) for row in tx.all(query.order_by(t.calls.c.seq)))
    return [call for call in found if call.is_open]
