"""Every chain, and the rows that should follow from it. It holds a few runs at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import groupby

from sqlalchemy import Table, and_, exists, func, select

from control_plane.domain.budgets import EXACT
from control_plane.domain.chain import ADMIN_LOG, with_stand_ins
from control_plane.domain.fold import fold
from control_plane.domain.state import RunKey
from trace_store import backlog, log, projections, rows, search_index
from trace_store import tables as t
from trace_store.projections import Projection
from trace_store.tx import Row, Tx, Values
from trace_store.verify.chains import broken_links, unrecorded_erasures
from trace_store.verify.findings import Damage, in_run

_BY_RUN = (
    t.runs,
    t.calls,
    t.claims,
    t.evidence,
    t.approvals,
    t.checks,
    t.results,
    t.memories,
    t.grades,
    t.predictions,
    t.acts,
)
_RUNS_AT_ONCE = 50


class RunChecker:
    def __init__(self, tx: Tx, advance: Callable[[int], None], with_rows: bool = True) -> None:
        """Rows of an older shape are left out: the next start makes them again from the events."""
        self._with_rows = with_rows
        self._indexed = backlog.indexed_through(tx)
        self.chains = 0
        self._tx, self._advance = tx, advance
        self._expected: dict[RunKey, Projection] = {}
        self._spent: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
        self._terms = 0
        self._all_folded = True

    def check(self) -> Iterator[Damage]:
        order = (t.events.c.tenant_id, t.events.c.run_id, t.events.c.seq)
        stored = self._tx.stream(select(t.events).order_by(*order))
        for tenant_id, of_tenant in groupby(stored, key=lambda row: row.tenant_id):
            for run_id, chain in groupby(of_tenant, key=lambda row: row.run_id):
                yield from self._chain(RunKey(tenant_id, run_id), list(chain))
                if len(self._expected) == _RUNS_AT_ONCE:
                    yield from self._compare_rows()
            yield from self._compare_counters(tenant_id)
        yield from self._compare_rows()
        yield from self._rows_without_events()

    def _chain(self, key: RunKey, stored: list[Row]) -> Iterator[Damage]:
        self.chains += 1
        self._advance(len(stored))
        try:
            problems = self._fold(key, stored)
        except (ValueError, KeyError, TypeError):
            problems = ["its events cannot be read as a run"]
        self._all_folded &= not problems
        yield from (in_run(key, problem) for problem in problems)

    def _fold(self, key: RunKey, stored: list[Row]) -> list[str]:
        events = [log.event_of(row) for row in stored]
        if problems := list(broken_links(events)) or list(unrecorded_erasures(events)):
            return problems
        if key.run_id == ADMIN_LOG:
            self._expected[key] = {t.acts: search_index.act_rows(events)}
            return []
        ledger = fold(with_stand_ins(events))
        self._expected[key] = projections.project(ledger, events, self._indexed)
        for bucket, used in ledger.counters.items():
            name = rows.bucket_key(bucket)
            self._spent[name] = EXACT.add(self._spent[name], used)
        return []

    def _compare_rows(self) -> Iterator[Damage]:
        expected, self._expected = self._expected, {}
        for table in (*_BY_RUN, t.terms) if self._with_rows else ():
            stored = defaultdict(list)
            for row in self._stored(table, expected):
                stored[row.tenant_id, row.run_id].append(row._asdict())
            for key, projection in expected.items():
                if not _same_rows(table, projection.get(table, []), stored[key]):
                    yield in_run(key, f"its rows in {table.name} differ from what its events say")

    def _stored(self, table: Table, expected: dict[RunKey, Projection]) -> Iterable[Row]:
        if table is not t.terms:
            return self._tx.lookup(table, expected, by=("tenant_id", "run_id"))
        wanted = [row for projection in expected.values() for row in projection.get(table, [])]
        self._terms += len(wanted)
        return self._tx.lookup(table, [projections.key_of(table, row) for row in wanted])

    def _compare_counters(self, tenant_id: str) -> Iterator[Damage]:
        spent, self._spent = self._spent, defaultdict(Decimal)
        if not self._all_folded:
            return  # a damaged run's share is not known
        for *name, used in self._tx.stream(select(t.counters).filter_by(tenant_id=tenant_id)):
            if _amount(used) != spent.pop(tuple(name), None):
                yield _miscounted(name)
        yield from map(_miscounted, spent)

    def _rows_without_events(self) -> Iterator[Damage]:
        gone: set[RunKey] = set()
        for table in _BY_RUN if self._with_rows else [t.runs]:
            same = and_(*(t.events.c[name] == table.c[name] for name in RunKey._fields))
            orphans = select(table.c.tenant_id, table.c.run_id).where(~exists().where(same))
            gone.update(RunKey(*row) for row in self._tx.all(orphans.distinct().limit(1000)))
        yield from (in_run(key, "all of its events are gone") for key in sorted(gone))
        terms = self._tx.all(select(func.count()).select_from(t.terms))[0][0]
        if self._with_rows and self._all_folded and not gone and terms > self._terms:
            yield Damage(problem="the table terms has rows that follow from no event")


def _same_rows(table: Table, expected: list[Values], stored: list[Values]) -> bool:
    def by_key(found: list[Values]) -> dict[tuple[object, ...], Values]:
        return {projections.key_of(table, row): row for row in found}

    return by_key(expected) == by_key(stored)


def _amount(text: str) -> Decimal:
    try:
        return Decimal(text)
    except ArithmeticError:
        return Decimal("NaN")


def _miscounted(name: Iterable[str]) -> Damage:
    tenant_id, counter, per, *_ = name
    problem = f"a counter of {counter} per {per} differs from what its runs spent"
    return Damage(tenant_id=tenant_id, problem=problem)
