"""An approval, arranged for the person who must decide it."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from control_plane.console.visit import Visit
from control_plane.detect.provenance import Origin, Tracer
from control_plane.domain.approvals import Approval
from control_plane.domain.decisions import Reason
from control_plane.domain.errors import Refusal
from control_plane.domain.keys import Key
from control_plane.domain.model import Json
from control_plane.domain.state import RunKey
from control_plane.features.approvals.model import ApprovalDetail
from control_plane.features.approvals.service import Approvals, require_may_decide
from control_plane.features.approvals.wording import for_a_person, names_of_sources
from trace_store.approvals import latest_evidence

_VALUES_TRACED = 100
_EVIDENCE_SEARCHED = 100


@dataclass(frozen=True)
class Field:
    name: str
    value: Json
    origin: Origin | None = None


@dataclass(frozen=True)
class Card:
    approval: ApprovalDetail
    fields: list[Field]
    obstacle: str | None
    reasons: list[Reason]
    sources: dict[str, str]
    """What to call each source that is known only by the id of its call."""


async def card_of(visit: Visit, approval_id: str) -> Card:
    gateway = visit.gateway
    approval = await visit.gateway[Approvals].get(visit.key, approval_id)
    run_ids = [*(above.run_id for above in approval.delegators or ()), approval.run_id]
    line = [RunKey(approval.tenant_id, run_id) for run_id in run_ids]
    evidence = await gateway.store.read(
        lambda tx: [latest_evidence(tx, run, _EVIDENCE_SEARCHED) for run in line]
    )

    def traced() -> list[Field]:
        tracers = [Tracer().extended(each, gateway.settings.max_depth) for each in evidence]
        return list(_fields(approval, Tracer.of_all(tracers)))

    fields = await asyncio.to_thread(traced)
    sources = names_of_sources(chain(*evidence))
    reasons = [for_a_person(reason, sources) for reason in approval.reasons]
    return Card(approval, fields, obstacle(approval, visit.key, visit.now), reasons, sources)


def obstacle(approval: Approval, key: Key, now: datetime) -> str | None:
    """Why this key cannot decide it, in the words that an attempt would get."""
    try:
        key.require("approver")
        require_may_decide(key, approval, now)
    except Refusal as refusal:
        return str(refusal)
    return None


def _fields(approval: Approval, tracer: Tracer) -> Iterator[Field]:
    if approval.boundary != "tool":
        yield from (Field(name, value) for name, value in approval.proposal.items())
        return
    for nth, (name, value) in enumerate(_leaves(approval.proposal.get("arguments"), "")):
        traced = nth < _VALUES_TRACED and value not in (None, "", [], {})
        yield Field(name, value, tracer.origin(value) if traced else None)


def _leaves(value: Json, path: str) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict) and value:
        for name, item in value.items():
            # Quoted, so that the name `a.b` cannot pass for the `b` inside `a`.
            step = f".{name}" if name.isidentifier() else f"[{json.dumps(name)}]"
            yield from _leaves(item, path + step)
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield path.removeprefix(".") or "arguments", value
