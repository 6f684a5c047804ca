"""One run alone: its chain, its payloads and its rows. Seals and counters need the whole log."""

from sqlalchemy import select

from control_plane.domain.state import RunKey
from trace_store.tables import events
from trace_store.tx import Tx
from trace_store.verify.findings import Damage, in_run
from trace_store.verify.runs import RunChecker


class _OneRun(RunChecker):
    def check_run(self, key: RunKey) -> list[Damage]:
        chain = self._tx.all(select(events).filter_by(**key._asdict()).order_by(events.c.seq))
        if not chain:
            return [in_run(key, "all of its events are gone")]
        return [*self._chain(key, list(chain)), *self._compare_rows()]


def verify_run(tx: Tx, key: RunKey) -> list[Damage]:
    return _OneRun(tx, advance=lambda _: None).check_run(key)
