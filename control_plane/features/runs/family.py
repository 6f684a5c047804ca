"""A run's trace with the runs below it: their tree, their spending and their writes."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal

from control_plane.domain.budgets import EXACT, as_number
from control_plane.domain.state import Run
from control_plane.domain.trace import IN_A_RUN_BELOW, ChildRun, ReferenceRunTrace
from control_plane.features.runs.trace_builder import trace_of
from trace_store import log, runs
from trace_store.tx import Tx


def family_trace(tx: Tx, run: Run, now: datetime, idle_time: timedelta) -> ReferenceRunTrace:
    def own_trace(run: Run) -> ReferenceRunTrace:
        return trace_of(run, log.chain(tx, run.key), now, idle_time)

    def tree(parent: Run) -> Iterator[ChildRun]:
        for child in runs.children(tx, parent.key) if parent.has_delegated else ():
            below.append(child)
            yield ChildRun(
                run_id=child.run_id,
                agent=child.agent,
                call_id=child.above[-1].call_id,
                final_status=child.standing(now, idle_time).status,
                children=list(tree(child)),
            )

    below: list[Run] = []
    trace, children = own_trace(run), list(tree(run))
    if run.delegation:
        trace = trace.model_copy(update={"delegators": run.delegation.delegators})
    if not children:
        return trace
    ways_back = [trace.rollback_path] if trace.rollback_path else []
    for child in (each for each in below if each.counters.get("writes")):
        lines = (own_trace(child).rollback_path or "").splitlines()
        ways_back += (f"{IN_A_RUN_BELOW}{child.run_id}, {line}" for line in lines)
    return trace.model_copy(
        update={
            "children": children,
            "counters": _totals([run, *below]),
            "rollback_path": "\n".join(ways_back) or None,
        }
    )


def _totals(family: list[Run]) -> dict[str, int | float]:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for run in family:
        for name, total in run.counters.items():
            totals[name] = EXACT.add(totals[name], total)
    return {name: as_number(total) for name, total in totals.items()}
