"""What a ledger has changed, as rows, and the conditions under which they may be written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple, TypeAlias, TypeVar

from sqlalchemy import Table

from control_plane.domain.ledger import Ledger
from trace_store import rows, search_index
from trace_store import tables as t
from trace_store.tx import Values

K = TypeVar("K")
V = TypeVar("V")

Probe: TypeAlias = tuple[str, ...]
"""The name of one of `probes.QUERIES`, and its parameters."""

PUT = (
    *(t.runs, t.calls, t.claims, t.evidence, t.approvals, t.switches, t.strikes, t.transmissions),
    *(t.terms, t.memories, t.predictions, t.acts),
)
DROPPED = (t.claims, t.switches, t.strikes)


class Spending(NamedTuple):
    """A counter is added to, not overwritten, so runs that share it do not conflict."""

    counter: Probe
    amount: Decimal | None
    least: Decimal | None
    most: Decimal | None
    """While the counter stands between these, the step would have been judged the same."""


@dataclass
class Change:
    put: dict[str, list[Values]] = field(default_factory=dict)
    """By table, as is `drop`, which holds keys."""
    drop: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    events: list[Values] = field(default_factory=list)
    spending: list[Spending] = field(default_factory=list)
    unchanged: list[tuple[Probe, str]] = field(default_factory=list)
    locks: list[tuple[int, int]] = field(default_factory=list)
    """It must not overlap a transaction that holds one of these."""


def change_of(loaded: Ledger, ledger: Ledger) -> Change:
    """`loaded` is a fork of `ledger` from before anything was recorded."""
    claims = changed(loaded.claims, ledger.claims)
    put: dict[Table, list[Values]] = {
        t.runs: [rows.run_row(run) for _, run in changed(loaded.runs, ledger.runs)],
        t.calls: [rows.call_row(call) for _, call in changed(loaded.calls, ledger.calls)],
        t.claims: [rows.claim_row(key, claim) for key, claim in claims if claim],
        t.evidence: [rows.evidence_row(e) for _, e in changed(loaded.evidence, ledger.evidence)],
        t.approvals: [rows.approval_row(a) for _, a in changed(loaded.approvals, ledger.approvals)],
        t.switches: [rows.switch_row(s) for _, s in changed(loaded.switches, ledger.switches)],
        t.strikes: [rows.strike_row(*item) for item in changed(loaded.strikes, ledger.strikes)],
        **search_index.index_rows(ledger, ledger.events),
    }
    drop: dict[Table, list[tuple[str, ...]]] = {
        t.claims: [(key[0], rows.claim_key(key[1])) for key, claim in claims if claim is None],
        t.switches: [key for key in loaded.switches if key not in ledger.switches],
        t.strikes: [key for key in loaded.strikes if key not in ledger.strikes],
    }
    return Change(
        put={table.name: each for table, each in put.items() if each},
        drop={table.name: each for table, each in drop.items() if each},
        events=[rows.event_row(event) for event in ledger.events],
    )


def changed(before: Mapping[K, V], after: Mapping[K, V]) -> list[tuple[K, V]]:
    return [(key, value) for key, value in after.items() if before.get(key, ...) is not value]
