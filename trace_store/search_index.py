"""The rows that make runs findable and countable, derived from their events."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sqlalchemy import Table

from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.decisions import Reason, would_stop
from control_plane.domain.digests import canonical
from control_plane.domain.ledger import Ledger
from control_plane.domain.model import Json
from control_plane.domain.state import Run, RunKey
from control_plane.domain.times import stamp
from control_plane.features.memory.model import MemoryRecord
from trace_store import tables as t
from trace_store.rows import milliseconds, short_digest, summable
from trace_store.tx import Values

_SUBJECT_FILTERS = {"tool": "tool", "retrieval": "source"}
_OF_A_CHECK = ("boundary", "subject", "operation", "decision")
_VALUES_A_CALL = 100
_LONGEST_VALUE = 200


def term(name: str, value: str) -> str:
    return short_digest(f"{name}={value}")


def index_rows(ledger: Ledger, events: Sequence[Event]) -> dict[Table, list[Values]]:
    checks: list[Values] = []
    found: set[tuple[RunKey, str]] = set()
    for event in events:
        if isinstance(event.body, e.StepDecided) and not event.body.reasons:
            continue  # half of all events, with nothing in them to find
        own = list(_check_rows(event))
        checks += own
        pairs = [*_run_terms(event), *(pair for row in own for pair in _check_terms(row))]
        terms = [term(name, value) for name, value in pairs if value]
        terms += (own[0]["arguments"] or "").split() if own else []
        found.update((event.key, digest) for digest in terms)
    return {
        t.checks: checks,
        t.terms: [
            {
                "tenant_id": key[0],
                "run_id": key[1],
                "term": digest,
                "started_at": stamp(ledger.runs[key].started_at),
            }
            for key, digest in found
        ],
        t.results: [row for event in events for row in _result_rows(event)],
        t.memories: [row for ev in events for row in _memory_rows(ev, ledger.runs[ev.key])],
        t.grades: [_grade_row(ev, ev.body) for ev in events if isinstance(ev.body, e.RunGraded)],
        t.predictions: [
            _prediction_row(ev, ev.body, ledger.runs[ev.key])
            for ev in events
            if isinstance(ev.body, e.PredictionMade)
        ],
        t.acts: act_rows(events),
    }


def act_rows(events: Iterable[Event]) -> list[Values]:
    return [_place(ev) | {"actor": ev.body.by} for ev in events if isinstance(ev.body, e.Act)]


def _place(event: Event) -> Values:
    return {
        "tenant_id": event.tenant_id,
        "run_id": event.run_id,
        "seq": event.seq,
        "at": stamp(event.at),
    }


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
            **_place(event),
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


def _run_terms(event: Event) -> Iterator[tuple[str, str | None]]:
    body = event.body
    if isinstance(body, e.RunStarted):
        yield "agent", body.agent
        yield "user", None if event.payload is None else body.user_digest
        yield "delegated_by", body.delegation.parent.run_id if body.delegation else None
    if isinstance(body, e.RunStarted | e.RunChanged):
        yield "parent_run_id", body.setting.parent_run_id
        yield "model", body.setting.model
        yield "prompt_version", body.setting.prompt_version
    if isinstance(body, e.RunGraded):
        yield "grade", body.name


def _grade_row(event: Event, grade: e.RunGraded) -> Values:
    name, check_seq = grade.topic
    return {
        **event.key._asdict(),
        "name": name,
        "check_seq": check_seq,
        "seq": event.seq,
        "own": int(grade.own),
        "is_boolean": int(isinstance(grade.value, bool)),
        "value": summable(grade.value),
    }


def _prediction_row(event: Event, made: e.PredictionMade, run: Run) -> Values:
    return {
        **event.key._asdict(),
        "name": made.name,
        "agent": run.agent,
        "model": made.model,
        "prompt_version": made.prompt_version,
        "at": stamp(event.at),
        "due": made.due and stamp(made.due),
        "probability": made.probability and summable(made.probability),
        "state": made.model_dump_json(),
    }


def _result_rows(event: Event) -> Iterator[Values]:
    if isinstance(body := event.body, e.ResultReported) and not body.ignored:
        took_ms = milliseconds(body.allowed_at, event.at)
        yield _place(event) | {"tool": body.tool, "status": body.status, "took_ms": took_ms}


def _memory_rows(event: Event, run: Run) -> Iterator[Values]:
    if isinstance(body := event.body, e.ProposalChecked) and (found := body.check.classification):
        decision, content = body.check.decision, body.proposal["content"]
        if body.derived.kept:
            content = body.check.content or content  # as it was redacted
        record = MemoryRecord(
            **dict(found),
            **run.key._asdict(),
            at=event.at,
            decision=decision,
            content=content,
            key=body.proposal.get("key"),
            data=body.proposal.get("data"),
            trusted=body.derived.trusted,
        )
        stands = decision == "allow" and event.payload is not None
        yield {
            **run.key._asdict(),
            "id": found.id,
            "agent": run.agent,
            "at": stamp(event.at),
            "owner_digest": run.user_digest if stands else None,
            "state": record.model_dump_json(),
            "seq": event.seq,
            "kept_until": stamp(found.expires_at) if stands and body.derived.kept else None,
            "key_digest": body.derived.memory_key if decision == "allow" else None,
        }
