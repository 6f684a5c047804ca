"""The rows that make runs findable and countable, derived from their events."""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Table

from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import Run, RunKey
from control_plane.domain.times import stamp
from control_plane.features.memory.model import MemoryRecord
from trace_store import tables as t
from trace_store.rows import short_digest, summable
from trace_store.tx import Values


def term(name: str, value: str) -> str:
    return short_digest(f"{name}={value}")


def index_rows(ledger: Ledger, events: Sequence[Event]) -> dict[Table, list[Values]]:
    """Those that are written with the events. `check_index` makes the rest, behind them."""
    named = ((event.key, *pair) for event in events for pair in _run_terms(event))
    found = {(key, term(name, value)) for key, name, value in named if value}
    return {
        t.terms: [term_row(key, each, stamp(ledger.runs[key].started_at)) for key, each in found],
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
    return [place_of(ev) | {"actor": ev.body.by} for ev in events if isinstance(ev.body, e.Act)]


def term_row(run: RunKey, digest: str, started_at: str) -> Values:
    return {"tenant_id": run[0], "run_id": run[1], "term": digest, "started_at": started_at}


def place_of(event: Event) -> Values:
    return {
        "tenant_id": event.tenant_id,
        "run_id": event.run_id,
        "seq": event.seq,
        "at": stamp(event.at),
    }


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
