"""The rows that make runs findable, derived from their events."""

from collections.abc import Iterator

from control_plane.core import events as e
from control_plane.core.chain import Event
from control_plane.core.decisions import Reason
from control_plane.core.ledger import Ledger
from control_plane.core.state import RunKey
from control_plane.core.times import stamp
from trace_store import tables as t
from trace_store.rows import short_digest
from trace_store.tx import Tx, Values

SUBJECT_FILTERS = {"tool": "tool", "retrieval": "source"}


def term(name: str, value: str) -> str:
    return short_digest(f"{name}={value}")


def add(tx: Tx, ledger: Ledger) -> None:
    checks, terms = index_rows(ledger, ledger.events)
    tx.insert(t.checks, checks)
    tx.upsert(t.terms, terms)


def index_rows(ledger: Ledger, events: list[Event]) -> tuple[list[Values], list[Values]]:
    checks: list[Values] = []
    found: set[tuple[RunKey, str]] = set()
    for event in events:
        own = list(_check_rows(event))
        checks += own
        pairs = [*_run_terms(event), *(pair for row in own for pair in _check_terms(row))]
        found.update((event.key, term(name, value)) for name, value in pairs if value)
    terms = [
        {**key._asdict(), "term": digest, "started_at": stamp(ledger.runs[key].started_at)}
        for key, digest in found
    ]
    return checks, terms


def _check_rows(event: Event) -> Iterator[Values]:
    ruling: tuple[str, str, str | None, str]
    match event.body:
        case e.ProposalChecked(check=check) as body:
            ruling = (check.boundary, check.subject, check.operation, check.decision)
            reasons: list[Reason | None] = list(check.reasons) or [None]
        case e.StepDecided() as body:
            ruling, reasons = ("step", "", None, body.decision), list(body.reasons)
        case _:
            return
    for nth, reason in enumerate(reasons):
        yield {
            **event.key._asdict(),
            **dict(zip(("boundary", "subject", "operation", "decision"), ruling, strict=True)),
            "seq": event.seq,
            "nth": nth,
            "at": stamp(event.at),
            "policy_version": body.policy_version,
            "policy": reason and reason.policy,
            "code": reason and reason.code,
            "effect": reason and reason.effect,
        }


def _check_terms(row: Values) -> Iterator[tuple[str, str | None]]:
    for name in ("decision", "policy", "code", "policy_version"):
        yield name, row[name]
    if name := SUBJECT_FILTERS.get(row["boundary"], ""):
        yield name, row["subject"]
    if row["operation"]:
        yield "tool", f"{row['subject']}.{row['operation']}"


def _run_terms(event: Event) -> Iterator[tuple[str, str | None]]:
    body = event.body
    if isinstance(body, e.RunStarted):
        yield "agent", body.agent
        yield "user", body.user_digest
    if isinstance(body, e.RunStarted | e.RunChanged):
        yield "parent_run_id", body.setting.parent_run_id
