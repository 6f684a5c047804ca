"""Fill a ledger with the state that a transaction needs, and write back what it changed."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import TypeVar

from sqlalchemy import or_, select

from control_plane.domain.approvals import Approval
from control_plane.domain.budgets import Bucket
from control_plane.domain.ledger import Ledger, Needs
from control_plane.domain.state import Call, Claim, Evidence, Run, RunKey
from control_plane.domain.switches import SwitchKey
from trace_store import log, rows, search_index, switches
from trace_store import tables as t
from trace_store.dialect import Lock
from trace_store.tx import Tx

K = TypeVar("K")
V = TypeVar("V")

_WORDS_WORTH_FILTERING = 20


def lock_runs(
    tx: Tx, keys: Collection[RunKey], calls: Collection[tuple[str, str, str]] = ()
) -> Ledger:
    """Lock the runs, whether or not they exist yet, and load them with the calls named."""
    tx.lock(Lock.RUN, keys)
    ledger = Ledger()
    for row in tx.lookup(t.runs, keys):
        ledger.runs[RunKey(row.tenant_id, row.run_id)] = Run.model_validate_json(row.state)
    named = [(*call[:2], rows.call_key(call[2])) for call in calls if call[:2] in ledger.runs]
    for row in tx.lookup(t.calls, named):
        call = Call.model_validate_json(row.state)
        ledger.calls[call.tenant_id, call.run_id, call.call_id] = call
    return ledger


def lock_shared(tx: Tx, ledger: Ledger, needs: Needs, now: datetime) -> None:
    """Lock what runs have in common, and load it with whatever else the steps will read."""
    tx.lock(Lock.CLAIM, needs.claims)
    tx.lock(Lock.COUNTER, ([*rows.bucket_key(bucket).values()] for bucket in needs.counters))
    switches.lock(tx, needs.tripwires)

    for row in tx.lookup(t.claims, needs.claims):
        ledger.claims[row.tenant_id, row.claim] = Claim(**row._asdict())
    for row in tx.lookup(t.strikes, needs.tripwires):
        key = SwitchKey(row.tenant_id, row.kind, row.name, row.tripwire)
        ledger.strikes[key] = tuple(map(datetime.fromisoformat, json.loads(row.state)))
    load_evidence(tx, ledger, needs)
    load_approvals(tx, ledger, needs.approvals)
    ledger.counters.update(counters(tx, needs.counters))
    ledger.switches.update((s.key, s) for s in switches.for_runs(tx, needs.runs, now))


def load_evidence(tx: Tx, ledger: Ledger, needs: Needs) -> None:
    sources = [(*run, rows.short_digest(source)) for run, source in needs.evidence]
    found = list(tx.lookup(t.evidence, sources))
    words: dict[RunKey, list[str]] = defaultdict(list)
    for run, word in needs.mentions:
        words[run].append(word)
    for run, wanted in words.items():
        query = select(t.evidence).filter_by(**run._asdict())
        if len(wanted) <= _WORDS_WORTH_FILTERING:
            query = query.where(or_(*map(t.evidence.c.state.contains, wanted)))
        found += tx.all(query)
    for row in sorted(found, key=lambda row: row.seq):
        evidence = Evidence.model_validate_json(row.state)
        ledger.evidence[row.tenant_id, row.run_id, row.seq] = evidence


def load_approvals(tx: Tx, ledger: Ledger, keys: Collection[tuple[str, ...]]) -> None:
    """By tenant and run, or by tenant, run and action."""
    by = ("tenant_id", "run_id", "action")[: max(map(len, keys), default=0)]
    for row in tx.lookup(t.approvals, keys, by):
        ledger.approvals[row.tenant_id, row.id] = Approval.model_validate_json(row.state)


def counters(tx: Tx, buckets: Iterable[Bucket]) -> dict[Bucket, Decimal]:
    wanted = {tuple(rows.bucket_key(bucket).values()): bucket for bucket in buckets}
    return {
        wanted[tuple(getattr(row, name) for name in Bucket._fields)]: Decimal(row.used)
        for row in tx.lookup(t.counters, wanted)
    }


def save(tx: Tx, loaded: Ledger, ledger: Ledger) -> None:
    """`loaded` is a fork of `ledger` from before anything was recorded."""
    tx.upsert(t.runs, [rows.run_row(run) for _, run in _changed(loaded.runs, ledger.runs)])
    tx.upsert(t.calls, [rows.call_row(call) for _, call in _changed(loaded.calls, ledger.calls)])
    claims = _changed(loaded.claims, ledger.claims)
    tx.upsert(t.claims, [rows.claim_row(key, claim) for key, claim in claims if claim])
    tx.delete(t.claims, [key for key, claim in claims if claim is None])
    evidence = _changed(loaded.evidence, ledger.evidence)
    tx.insert(t.evidence, [rows.evidence_row(item) for _, item in evidence])
    approvals = _changed(loaded.approvals, ledger.approvals)
    tx.upsert(t.approvals, [rows.approval_row(approval) for _, approval in approvals])
    spent = _changed(loaded.counters, ledger.counters)
    tx.upsert(t.counters, [rows.counter_row(*item) for item in spent])
    tripped = _changed(loaded.switches, ledger.switches)
    tx.upsert(t.switches, [rows.switch_row(switch) for _, switch in tripped])
    tx.delete(t.switches, loaded.switches.keys() - ledger.switches.keys())
    strikes = _changed(loaded.strikes, ledger.strikes)
    tx.upsert(t.strikes, [rows.strike_row(*item) for item in strikes])
    tx.delete(t.strikes, loaded.strikes.keys() - ledger.strikes.keys())
    search_index.add(tx, ledger)
    log.append(tx, ledger.events)


def _changed(before: Mapping[K, V], after: Mapping[K, V]) -> list[tuple[K, V]]:
    return [(key, value) for key, value in after.items() if before.get(key, ...) is not value]
