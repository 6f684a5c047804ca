"""How each piece of folded state is laid out as a row."""

import hashlib
import json
from datetime import datetime

from control_plane.domain.approvals import Approval
from control_plane.domain.budgets import Bucket
from control_plane.domain.chain import Event
from control_plane.domain.events import ProposalChecked
from control_plane.domain.fold import granted_by
from control_plane.domain.state import Call, Claim, Evidence, Run
from control_plane.domain.switches import Switch, SwitchKey
from control_plane.domain.times import stamp
from trace_store.tx import Values

_LARGEST = 2**63 - 1
_LONGEST_KEY = 200
_PROGRESS = {"result", "follows_failure", "failure", "doubted"}


def short_digest(text: str) -> str:
    """Stands in an index for text of any length."""
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def milliseconds(start: datetime, end: datetime) -> int:
    return round((end - start).total_seconds() * 1000)


def summable(number: float) -> float:
    """PostgreSQL raises an error where a square is too small for a float."""
    return float(number) if abs(number) > 1e-100 else 0.0


def event_row(event: Event) -> Values:
    """All but its position."""
    return {
        "tenant_id": event.tenant_id,
        "run_id": event.run_id,
        "seq": event.seq,
        "format": event.format,
        "type": event.type,
        "at": stamp(event.at),
        "payload": event.payload,
        "salt": event.salt,
        "payload_digest": event.payload_digest,
        "previous_hash": event.previous_hash,
        "hash": event.hash,
    }


def run_row(run: Run) -> Values:
    return {
        "tenant_id": run.tenant_id,
        "run_id": run.run_id,
        "agent": run.agent,
        "started_at": stamp(run.started_at),
        "seq": run.seq,
        "updated_at": stamp(run.updated_at),
        "outcome": run.outcome.status,
        "waiting_until": _stamp_if(run.waiting_until),
        "tokens": min(int(run.counters.get("tokens", 0)), _LARGEST),
        "cost_micros": min(round(run.counters.get("costUsd", 0) * 1_000_000), _LARGEST),
        "state": run.model_dump_json(),
        "as_ancestor": run.as_ancestor.model_dump_json() if run.has_delegated else None,
        "model": run.setting.model,
        "prompt_version": run.setting.prompt_version,
        "root_id": run.root_id,
    }


def call_row(call: Call) -> Values:
    """The event that granted it has the rest, unless that has been erased."""
    kept = _PROGRESS if call.size else None
    return {
        "tenant_id": call.tenant_id,
        "run_id": call.run_id,
        "call_id": call_key(call.call_id),
        "seq": call.seq,
        "state": call.model_dump_json(include=kept, exclude_defaults=True, by_alias=False),
    }


def call_from(state: str, granting: Event) -> Call:
    if not (granting.payload and isinstance(body := granting.body, ProposalChecked)):
        return Call.model_validate_json(state)
    return granted_by(granting, body).model_copy(update=json.loads(state))


def call_key(call_id: str) -> str:
    """PostgreSQL indexes no long text. What stands for a long id is longer than any short one."""
    is_short = len(call_id) <= _LONGEST_KEY
    return call_id if is_short else call_id[:_LONGEST_KEY] + short_digest(call_id)


def claim_key(claim: str) -> str:
    """128 bits of the digest. It is keyed, so nobody can search for a collision."""
    return claim[:32]


def claim_row(key: tuple[str, str], claim: Claim) -> Values:
    return {
        "tenant_id": key[0],
        "claim": claim_key(key[1]),
        "run_id": claim.run_id,
        "state": claim.model_dump_json(),
    }


def evidence_row(evidence: Evidence) -> Values:
    return {
        "tenant_id": evidence.tenant_id,
        "run_id": evidence.run_id,
        "source_digest": short_digest(evidence.source),
        "seq": evidence.seq,
        "call_seq": evidence.call_seq,
        "size": evidence.size,
    }


def approval_row(approval: Approval) -> Values:
    return {
        "tenant_id": approval.tenant_id,
        "id": approval.id,
        "run_id": approval.run_id,
        "action": approval.action,
        "agent": approval.agent,
        "role": approval.role,
        "status": approval.status,
        "requested_at": stamp(approval.requested_at),
        "expires_at": stamp(approval.expires_at),
        "settles_at": stamp(approval.settles_at),
        "waited_ms": approval.decided_at
        and milliseconds(approval.requested_at, approval.decided_at),
        "state": approval.model_dump_json(),
    }


def bucket_key(bucket: Bucket) -> tuple[str, ...]:
    tenant_id, counter, per, window_seconds, starts_at, holder = bucket
    return tenant_id, counter, per, str(window_seconds), stamp(starts_at), holder


def switch_row(switch: Switch) -> Values:
    return switch.key._asdict() | {
        "expires_at": _stamp_if(switch.expires_at),
        "state": switch.model_dump_json(),
    }


def strike_row(key: SwitchKey, strikes: tuple[datetime, ...]) -> Values:
    return key._asdict() | {
        "last_at": stamp(strikes[-1]),
        "state": json.dumps([stamp(at) for at in strikes]),
    }


def _stamp_if(instant: datetime | None) -> str | None:
    return stamp(instant) if instant else None
