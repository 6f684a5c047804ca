"""State as a fold of events.

Recording an event is the only way to change a run, so folding a run's events into an empty ledger
gives its stored state.
"""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from control_plane.domain import events as e
from control_plane.domain.approvals import Approval
from control_plane.domain.budgets import EXACT, Charge
from control_plane.domain.chain import Event
from control_plane.domain.conversation import Conversation, Place, Said
from control_plane.domain.decisions import Outcome
from control_plane.domain.delegation import Delegation
from control_plane.domain.ledger import Ledger
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.state import (
    Call,
    Claim,
    Evidence,
    Run,
    RunKey,
    Seen,
    Wait,
    seen_below,
)
from control_plane.domain.step import OUTPUT_PREFIX, USER_SOURCE
from control_plane.domain.text import clip

MOST_SECRET_MARKS = 64
_RECENT_EVIDENCE = 8
_NUMBERED_SOURCES = 50
_LONGEST_NUMBERED = 500


def apply(ledger: Ledger, event: Event) -> None:
    body, key = event.body, event.key
    if isinstance(body, e.RunStarted):
        ledger.runs[key] = body.run(key, event.at)
    effect = _Fold(ledger, ledger.runs[key], event)
    effect.apply(body)
    ledger.runs[key] = effect.run.model_copy(update=effect.changes)


def fold(events: Iterable[Event]) -> Ledger:
    ledger = Ledger()
    for event in events:
        apply(ledger, event)
    return ledger


def evidence_in(run: Run, events: Iterable[Event]) -> list[Evidence]:
    """What these events admitted. A result needs the event of its call to be among them."""
    ledger = Ledger(runs={run.key: run})
    for event in sorted(events, key=lambda event: event.seq):
        apply(ledger, event)
    return list(ledger.evidence.values())


def granted_by(event: Event, body: e.ProposalChecked) -> Call:
    """The call as it stood when this event named it."""
    allowed = body.check.decision == "allow"
    return Call(
        tenant_id=event.tenant_id,
        run_id=event.run_id,
        call_id=body.proposal["callId"],
        seq=event.seq,
        size=len(event.payload or ""),
        name=body.check.subject,
        operation=body.check.operation,
        arguments=body.proposal["arguments"] if allowed else None,
        action=body.derived.action or "",
        idempotency_key=body.proposal.get("idempotencyKey"),
        claim=body.derived.claim if allowed else None,
        allowed_at=event.at if allowed else None,
        trusted=bool(body.derived.trusted),
        trusted_fields=body.derived.trusted_fields or [],
        charges=body.charges if allowed else [],
        undoes=body.derived.undoes,
        delegates=body.derived.delegates,
    )


class _Fold:
    """One event's effect on its run and on what the run touches."""

    def __init__(self, ledger: Ledger, run: Run, event: Event) -> None:
        self.ledger, self.run, self.event = ledger, run, event
        self.changes: dict[str, Any] = {"seq": event.seq, "head": event.hash}

    def apply(self, body: e.Payload | None) -> None:
        match body:
            case e.ProposalChecked():
                self._check(body)
            case e.StepDecided():
                self.changes.update(steps=body.step, updated_at=self.event.at)
                self._move_to(body.outcome)
                if body.secret_marks:
                    marks = [*(self.run.secret_marks or ()), *body.secret_marks]
                    self.changes["secret_marks"] = marks[-MOST_SECRET_MARKS:]
            case e.RunStarted(delegation=Delegation() as delegation):
                self._take(delegation)
            case e.SeenBelow():
                self.changes["seen"] = body.seen
            case e.RunChanged():
                self.changes["setting"] = body.setting
            case e.MessagesReceived():
                self._messages(body)
            case e.UsageReported():
                self._spend(body.charges)
            case e.PredictionMade():
                self.ledger.predictions[(*self.run.key, body.name)] = body
            case e.RunGraded(value=bool()):
                self.ledger.predictions.setdefault((*self.run.key, body.name), None)
            case e.ResultReported(ignored=False):
                self._result(body)
            case e.ApprovalRequested():
                self._store_approval(body.approval)
            case e.ApprovalDecided():
                self._decide_approval(body)
            case e.ApprovalEnded():
                approval = self.ledger.approvals[self.run.tenant_id, body.approval_id]
                self._store_approval(approval.model_copy(update={"status": body.status}))
            case e.RunClosed():
                self._move_to(Outcome(status=body.status, reason=body.reason))
                self.changes.update(closed=True, waits={}, updated_at=self.event.at)
            case e.RunErased():
                self._move_to(body.outcome)
                self.changes.update(closed=True, waits={}, erased_at=self.event.at)
            case e.SwitchSet() | e.SwitchTried():
                self.ledger.switches[body.switch.key] = body.switch
            case e.SwitchLifted():
                self.ledger.switches.pop(body.switch.key, None)

    def _move_to(self, outcome: Outcome | None) -> None:
        if outcome is None or self.run.closed:
            return
        self.changes["outcome"] = outcome
        if outcome.status in ("evidence_missing", "completed"):
            self.changes["lacks_evidence"] = outcome.status == "evidence_missing"

    def _take(self, delegation: Delegation) -> None:
        self.ledger.claims[self.run.tenant_id, delegation.claim] = Claim(
            run_id=self.run.run_id,
            call_id=delegation.parent.call_id,
            result="pending",
            action="delegation",
            seq=self.event.seq,
        )

    def _found_family(self) -> None:
        """From here on a root's totals are in counters that the runs below it share."""
        if not self.run.root_id:
            for counter, total in self.changes["counters"].items():
                self.ledger.add(self.run.bucket(Charge(counter=counter, amount=total)), total)
        self.changes["has_delegated"] = True

    def _messages(self, body: e.MessagesReceived) -> None:
        self._see(untrusted=False, sensitive=body.sensitive)
        if self.run.delegation:  # its "user" is a model
            self._remember(body.remembered if body.roles else None)
            return
        said = body.said
        if of_user := [message.content for message in said if message.role == "user"]:
            self._admit(USER_SOURCE, "\n".join(of_user), trusted=True)
        self._hear(said, body.remembered)

    def _hear(self, said: list[Said], remembered: JsonObject | None) -> None:
        conversation, event = self.run.conversation or Conversation(), self.event
        for nth, message in enumerate(said):
            if message.role == "user" or message.content.strip():  # a bare tool call says nothing
                place = Place(event.seq, nth, len(event.payload or ""))
                conversation = conversation.after(message.role, place)
        self.ledger.said[(*self.run.key, event.seq)] = said
        self.changes["conversation"] = conversation
        self._remember(remembered)

    def _remember(self, facts: JsonObject | None) -> None:
        if facts:
            self.changes["facts"] = {**self.run.facts, **facts}

    def _check(self, body: e.ProposalChecked) -> None:
        check = body.check
        self._spend(body.charges)
        if said := body.said:
            self._hear(said, body.remembered)
        if body.names_call:
            self._grant(body)
        if check.boundary == "retrieval" and check.decision == "allow":
            trusted = bool(body.derived.trusted)
            self._admit(check.subject, body.proposal.get("content"), trusted=trusted)
            self._see(untrusted=not trusted, sensitive=bool(body.derived.sensitive))
            self._number(check.subject, body.step)
            if body.derived.citation_required:
                self.changes["citation_required_by"] = clip(check.subject)

    def _grant(self, body: e.ProposalChecked) -> None:
        call = granted_by(self.event, body)
        earlier = self.ledger.calls.get((*self.run.key, call.call_id))
        if earlier and earlier.has_failed and body.derived.authority in ("write", "execute"):
            call = call.model_copy(update={"follows_failure": True, "failure": earlier.failure})
        self._store_call(call)
        if call.delegates:
            self._found_family()
        if body.derived.confirms and call.allowed_at and self.run.conversation:
            self.changes["conversation"] = self.run.conversation.serving(call.action)

    def _result(self, body: e.ResultReported) -> None:
        call = self.ledger.calls[(*self.run.key, body.call_id)]
        changes: dict[str, Any] = {"result": body.status}
        if body.doubted:
            changes.update(result="unknown", doubted=True, failure=body.failure)
        elif body.status == "failed":
            self._spend(call.charges, give_back=True)
            changes["failure"] = body.failure
        if body.status == "success":
            origin = call.model_dump(
                include={"trusted", "trusted_fields", "arguments"}, by_alias=False
            )
            self._admit(OUTPUT_PREFIX + call.call_id, body.output, call, **origin)
            if call.undoes:
                self._undo(call)
        # The model reads an error as it reads any output.
        self._see(untrusted=not call.trusted, sensitive=body.sensitive)
        self._store_call(call.model_copy(update=changes))
        self._remember(body.remembered)

    def _undo(self, call: Call) -> None:
        undos = self.changes["undos"] = dict(self.run.undos or {})
        for name in (call.name, *([f"{call.name}.{call.operation}"] if call.operation else ())):
            undos[name] = max(undos.get(name, 0), call.seq)

    def _store_call(self, call: Call) -> None:
        self.ledger.calls[call.tenant_id, call.run_id, call.call_id] = call
        holder = self.ledger.claims.get((call.tenant_id, call.claim or ""))
        was_undone = holder and holder.run_id == call.run_id and holder.seq > call.seq
        if call.claim and not was_undone:
            claim = None if call.result == "failed" else call.as_claim
            self.ledger.claims[call.tenant_id, call.claim] = claim

    def _spend(self, charges: Iterable[Charge], give_back: bool = False) -> None:
        own = self.changes["counters"] = dict(self.run.counters)
        for charge in charges:
            amount = charge.amount.copy_negate() if give_back else charge.amount
            if charge.is_shared or self.run.root_id:
                self.ledger.add(self.run.bucket(charge), amount)
            if not charge.is_shared:
                own[charge.counter] = EXACT.add(own.get(charge.counter, Decimal(0)), amount)

    def _admit(self, source: str, content: Json, call: Call | None = None, **origin: Any) -> None:
        tenant_id, run_id, seq = *self.run.key, self.event.seq
        self.ledger.evidence[tenant_id, run_id, seq] = Evidence(
            tenant_id=tenant_id,
            run_id=run_id,
            seq=seq,
            call_seq=call.seq if call else None,
            size=len(self.event.payload or "") + (call.size if call else 0),
            source=source,
            tool=call.name if call else None,
            content=content,
            **origin,
        )
        if source != USER_SOURCE:
            earlier = [name for name in self.run.recent_evidence if name != clip(source)]
            self.changes["recent_evidence"] = [*earlier, clip(source)][-_RECENT_EVIDENCE:]

    def _see(self, untrusted: bool, sensitive: bool) -> None:
        seen = self.run.seen
        now = self.changes["seen"] = Seen(
            untrusted=seen.untrusted or untrusted, sensitive=seen.sensitive or sensitive
        )
        for link in self.run.above if now != seen else ():
            for what in (what for what, is_seen in now if is_seen):
                self.ledger.add(
                    seen_below(RunKey(self.run.tenant_id, link.run_id), what), Decimal(1)
                )

    def _number(self, source: str, step: int) -> None:
        earlier = self.run.numbered_sources if self.run.numbered_in_step == step else []
        numbered = [*earlier, clip(source, _LONGEST_NUMBERED)][:_NUMBERED_SOURCES]
        self.changes.update(numbered_sources=numbered, numbered_in_step=step)

    def _decide_approval(self, body: e.ApprovalDecided) -> None:
        approval = self.ledger.approvals[self.run.tenant_id, body.approval_id]
        verdict = {
            "status": body.status,
            "decided_by": body.by,
            "decided_at": self.event.at,
            "decision_reason": body.reason,
        }
        self._store_approval(approval.model_copy(update=verdict))
        self.changes["updated_at"] = self.event.at
        if body.status == "rejected":
            reason = f"{body.by} ({approval.role}) rejected {clip(approval.subject)}: {body.reason}"
            self._move_to(Outcome(status="policy_blocked", reason=reason))

    def _store_approval(self, approval: Approval) -> None:
        self.ledger.approvals[approval.tenant_id, approval.id] = approval
        waits = {
            approval_id: wait
            for approval_id, wait in self.run.waits.items()
            if approval_id != approval.id and wait.expires_at > self.event.at
        }
        if approval.status == "pending":
            waits[approval.id] = Wait(
                role=approval.role, subject=clip(approval.subject), expires_at=approval.expires_at
            )
        self.changes.update(waits=waits, has_approvals=True)
