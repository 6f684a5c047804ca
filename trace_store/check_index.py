"""The rows by which checks and results are found and counted. No decision reads them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from sqlalchemy import Table

from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.decisions import Reason, would_stop
from control_plane.domain.digests import canonical
from control_plane.domain.model import Json
from control_plane.domain.state import RunKey
from trace_store import tables as t
from trace_store.rows import milliseconds
from trace_store.search_index import place_of, term, term_row
from trace_store.tx import Values

_SUBJECT_FILTERS = {"tool": "tool", "retrieval": "source"}
_OF_A_CHECK = ("boundary", "subject", "operation", "decision")
_VALUES_A_CALL = 100
_LONGEST_VALUE = 200


def rows_of(events: Iterable[Event], starts: Mapping[RunKey, str]) -> dict[Table, list[Values]]:
    """`starts` says when each of their runs began."""
    checks: list[Values] = []
    results: list[Values] = []
    named: set[tuple[RunKey, str, str | None]] = set()
    found: set[tuple[RunKey, str]] = set()
    for event in events:
        results += _result_rows(event)
        for row in _check_rows(event):
            checks.append(row)
            named.update((event.key, *pair) for pair in _check_terms(row))
            found.update((event.key, digest) for digest in (row["arguments"] or "").split())
    found.update((key, term(name, value)) for key, name, value in named if value)
    terms = [term_row(key, digest, starts[key]) for key, digest in found]
    return {t.checks: checks, t.results: results, t.terms: terms}


def _check_rows(event: Event) -> Iterator[Values]:
    ruling: Values = {"boundary": "step", "subject": "", "operation": None, "arguments": None}
    reasons: Sequence[Reason | None]
    match event.body:
        case e.ProposalChecked(check=check) as body:
            ruling |= {name: getattr(check, name) for name in _OF_A_CHECK}
            values = dict.fromkeys(islice(_values(body.proposal.get("arguments")), _VALUES_A_CALL))
            ruling["arguments"] = " ".join(term("argument", value) for value in values) or None
            reasons, stopping = check.reasons or [None], would_stop(check.reasons)
        case e.StepDecided() as body:
            ruling["decision"], reasons = body.decision, body.reasons
            stopping = would_stop(body.reasons)
        case _:
            return
    for nth, reason in enumerate(reasons):
        yield {
            **place_of(event),
            **ruling,
            "nth": nth,
            "policy_version": body.policy_version,
            "policy": reason and reason.policy,
            "code": reason and reason.code,
            "effect": reason and reason.effect,
            "would_be": reason.would_be if reason and reason in stopping else None,
        }


def _values(value: Json) -> Iterator[str]:
    """Each string and number, as someone would type it into a search."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif isinstance(value, str) and len(value) <= _LONGEST_VALUE:
        yield value
    elif isinstance(value, int | float):
        yield canonical(value)


def _check_terms(row: Values) -> Iterator[tuple[str, str | None]]:
    for name in ("decision", "policy", "code", "policy_version"):
        yield name, row[name]
    if row["would_be"]:
        yield from (("would_be", row["would_be"]), ("would_be", "any"))
    if name := _SUBJECT_FILTERS.get(row["boundary"], ""):
        yield name, row["subject"]
    if row["operation"]:
        yield "tool", f"{row['subject']}.{row['operation']}"


def _result_rows(event: Event) -> Iterator[Values]:
    if isinstance(body := event.body, e.ResultReported) and not body.ignored:
        took_ms = milliseconds(body.allowed_at, event.at)
        yield place_of(event) | {"tool": body.tool, "status": body.status, "took_ms": took_ms}
