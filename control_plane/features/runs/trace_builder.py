"""Projects a run's events into its trace."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from control_plane.domain import events as e
from control_plane.domain import trace as t
from control_plane.domain.approvals import Approval
from control_plane.domain.budgets import as_number
from control_plane.domain.chain import Event
from control_plane.domain.conversation import Said
from control_plane.domain.decisions import Check, Decision, Reason
from control_plane.domain.fold import fold
from control_plane.domain.state import Run
from control_plane.domain.text import clip
from control_plane.features.runs.outcomes import grades_in, predictions_in
from control_plane.proposals.kinds import KINDS


def summary_of(run: Run, now: datetime, idle_time: timedelta) -> t.RunSummary:
    standing = run.standing(now, idle_time)
    return t.RunSummary(
        run_id=run.run_id,
        tenant_id=run.tenant_id,
        agent=run.agent,
        user_or_event=run.user,
        delegated_by=run.delegated_by,
        started_at=run.started_at,
        updated_at=run.updated_at,
        state_version=str(run.seq),
        final_status=standing.status,
        stop_reason=standing.reason,
        closed=run.closed,
        erased_at=run.erased_at,
        counters={name: as_number(total) for name, total in run.counters.items()},
        **dict(run.setting),
    )


def trace_of(
    run: Run, events: Sequence[Event], now: datetime, idle_time: timedelta
) -> t.ReferenceRunTrace:
    approvals = {approval.id: approval.at(now) for approval in fold(events).approvals.values()}
    tracer = _Tracer(approvals)
    for event in events:
        tracer.add(event)
    calls = tracer.finished_calls(now)
    return t.ReferenceRunTrace(
        **dict(summary_of(run, now, idle_time)),
        steps=tracer.steps,
        **tracer.entries,
        model_decisions=tracer.decisions,
        policy_checks=tracer.checks,
        approvals=list(approvals.values()),
        grades=grades_in(events),
        predictions=predictions_in(events, now),
        rollback_path=_rollback_path(run, calls),
    )


class _Tracer:
    def __init__(self, approvals: dict[str, Approval]) -> None:
        self.approvals = approvals
        self.steps: list[t.TracedStep] = []
        self.decisions: list[t.ModelDecision] = []
        self.checks: list[t.PolicyCheck] = []
        self.entries: dict[str, Any] = {kind.trace_list: [] for kind in KINDS.values()}
        self._messages: list[Said] = []
        self._calls: list[t.TracedCall] = self.entries["tool_calls"]
        self._allowed: dict[str, int] = {}
        """Where in `_calls` each allowed `callId` is."""
        self._held: dict[str | None, tuple[int, str]] = {}
        """Where each escalated action is, and the approval that it waits for."""

    def add(self, event: Event) -> None:
        match body := event.body:
            case e.MessagesReceived():
                self._messages += body.said
            case e.ProposalChecked():
                self._proposal(body, event.at)
            case e.ResultReported(ignored=False):
                known = {"result": body.status, "reported": None}
                fate = (
                    {"result": "pending", "reported": "unknown"}
                    if body.status == "unknown"
                    else known
                )
                self._update(self._allowed[body.call_id], **fate, output=body.output)
            case e.ApprovalRequested():
                self._approval(body.approval, event.at, "escalate", body.approval.reasons)
            case e.ApprovalDecided():
                approval = self.approvals[body.approval_id]
                decision: Decision = "allow" if body.status == "approved" else "deny"
                self._approval(approval, event.at, decision, [approval.verdict])
            case e.StepDecided():
                said, self._messages = self._messages, []
                of_user = [message.content for message in said if message.role == "user"]
                self.steps.append(
                    t.TracedStep(**dict(body), at=event.at, messages=said, user_messages=of_user)
                )

    def finished_calls(self, now: datetime) -> list[t.TracedCall]:
        """A call that waited for an approval which can no longer be used never ran."""
        for index, approval_id in self._held.values():
            if not self.approvals[approval_id].is_live(now):
                self._update(index, result="denied")
        return self._calls

    def _proposal(self, body: e.ProposalChecked, at: datetime) -> None:
        check, step = body.check, body.step
        self.checks.append(
            t.PolicyCheck(
                **dict(check),
                step=step,
                at=at,
                approval_id=check.approval.id if check.approval else None,
                policy_version=body.policy_version,
            )
        )
        kind = KINDS[check.boundary]
        self.decisions.append(
            t.ModelDecision(
                step=step,
                proposal=clip(kind.in_words(body), 500),
                accepted_by=_ruler(check),
                accepted=check.decision == "allow",
            )
        )
        self.entries[kind.trace_list].append(kind.traced(body))
        if check.call_id:
            self._follow_call(check.call_id, check, body.derived)

    def _follow_call(self, call_id: str, check: Check, derived: e.Derived) -> None:
        call = self._calls.pop()
        # A held call that is sent again is the same call, so it keeps its place.
        index, _ = self._held.pop(derived.action, (len(self._calls), ""))
        self._calls[index : index + 1] = [call]
        if check.decision == "allow":
            self._allowed[call_id] = index
        if check.decision == "escalate" and check.approval:
            self._held[derived.action] = (index, check.approval.id)

    def _update(self, index: int, **changes: Any) -> None:
        self._calls[index] = self._calls[index].model_copy(update=changes)

    def _approval(
        self, approval: Approval, at: datetime, decision: Decision, reasons: list[Reason]
    ) -> None:
        held = next(check for check in reversed(self.checks) if check.approval_id == approval.id)
        ruling = {"boundary": "approval", "at": at, "decision": decision, "reasons": reasons}
        self.checks.append(held.model_copy(update=ruling | {"classification": None}))


def _ruler(check: Check) -> Any:
    if check.has("approval_rejected") or (check.decision == "allow" and check.approval):
        return "human"
    if check.has("invalid_arguments", "unknown_tool"):
        return "schema"
    by_core = [reason.policy.startswith("core.") for reason in check.objections]
    return "runtime" if by_core and all(by_core) else "policy"


def _rollback_path(run: Run, calls: Sequence[t.TracedCall]) -> str | None:
    writes = defaultdict(list)
    for call in calls:
        may_have_run = call.decision == "allow" and call.result != "failed"
        if may_have_run and call.authority in ("write", "execute"):
            writes[call.name, call.rollback].append(call.call_id)
    # `switch on`, since the traces of stored runs must read as they always have.
    lines = [
        f"{name} ({', '.join(call_ids)}): {rollback or 'The manifest gives no way to undo it.'} "
        f"To stop further calls: esclusa switch on tool {shlex.quote(name)} "
        f"--tenant {shlex.quote(run.tenant_id)} --reason REASON"
        for (name, rollback), call_ids in writes.items()
    ]
    return "\n".join(lines) or None
