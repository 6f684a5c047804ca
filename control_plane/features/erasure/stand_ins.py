"""What is left of an event when its content is erased.

A stand-in keeps the shape of what happened: which tool, which decision, which code, how much was
spent. It keeps nothing that a user, a model or a tool wrote. The run therefore still folds, and
budgets, duplicates and statistics still hold.
"""

from collections.abc import Sequence
from typing import TypeVar

from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.decisions import Check, Evaluation, Outcome, Reason
from control_plane.domain.memory_policy import MEMORY_PREFIX
from control_plane.domain.model import Record
from control_plane.domain.state import Setting
from control_plane.domain.text import ERASED
from control_plane.proposals.kinds import KINDS

R = TypeVar("R", bound=Record)


def stand_ins(events: Sequence[Event]) -> dict[int, e.Payload]:
    """For each of these events that still has content."""
    bodies = {event.seq: event.body for event in events if event.payload and event.body}
    left = {seq: _stand_in(body) for seq, body in bodies.items()}
    return {seq: body for seq, body in left.items() if body != bodies[seq]}


def holding_memory(events: Sequence[Event], memory_id: str) -> list[Event]:
    """Every event of the run that holds this write's content, or a rule's words about it."""
    writes = [
        (event, body)
        for event in events
        if isinstance(body := event.body, e.ProposalChecked) and body.check.classification
    ]
    content = next(
        (b.proposal["content"] for _, b in writes if _memory_id(b.check) == memory_id), None
    )
    same = [(event, body) for event, body in writes if body.proposal["content"] == content]
    approvals = {body.check.approval.id for _, body in same if body.check.approval}
    denied_steps = {body.step for _, body in same if body.check.decision == "deny"}

    def quotes_it(body: e.Payload | None) -> bool:
        if isinstance(body, e.ApprovalRequested):
            return body.approval.id in approvals
        return isinstance(body, e.StepDecided) and body.step in denied_steps

    return [event for event, _ in same] + [event for event in events if quotes_it(event.body)]


def recalling_memory(events: Sequence[Event], memory_id: str) -> list[Event]:
    """Every event of the run that holds a copy of it as a retrieval, or a rule's words about it."""
    source = MEMORY_PREFIX + memory_id
    denied_steps = {
        body.step
        for event in events
        if isinstance(body := event.body, e.ProposalChecked)
        and (body.check.subject, body.check.decision) == (source, "deny")
    }

    def holds_it(body: e.Payload | None) -> bool:
        if isinstance(body, e.ApprovalRequested):
            return body.approval.subject == source
        if isinstance(body, e.StepDecided):
            return body.step in denied_steps
        return isinstance(body, e.ProposalChecked) and body.check.subject == source

    return [event for event in events if holds_it(event.body)]


def kept_memories(events: Sequence[Event]) -> list[str]:
    """The ids of those that the run wrote, even once it is erased."""
    writes = (body for event in events if isinstance(body := event.body, e.ProposalChecked))
    kept = (w.check for w in writes if w.derived.kept and w.check.decision == "allow")
    return list(filter(None, map(_memory_id, kept)))


def bare_reply(reply: Evaluation, memory_id: str | None) -> Evaluation:
    if memory_id is None:
        checks = list(map(_check, reply.checks))
        return _with(reply, checks=checks, reasons=_reasons(reply.reasons))
    source = MEMORY_PREFIX + memory_id
    checks = [
        _check(c) if c.boundary == "memory" or c.subject == source else c for c in reply.checks
    ]
    return _with(reply, checks=checks)


def ending_of(outcome: Outcome) -> Outcome:
    """An erased run is closed, since its rules could no longer see what they had seen."""
    status = "failed" if outcome.status == "running" else outcome.status
    return Outcome(status=status, reason="The run was erased.")


def _stand_in(body: e.Payload) -> e.Payload:
    match body:
        case e.RunStarted():
            bare_start = _with(body, user=ERASED, setting=_setting(body.setting), secret_marks=None)
            return _with(
                bare_start,
                delegation=body.delegation and _with(body.delegation, root_goal=ERASED),
                disowned=body.disowned and _with(body.disowned, message=ERASED),
            )
        case e.RunChanged():
            return _with(body, setting=_setting(body.setting))
        case e.MessagesReceived():
            return _with(body, messages=[ERASED] * len(body.messages), remembered=None)
        case e.ResultReported():
            return _with(body, output=None, remembered={})
        case e.ProposalChecked():
            bare_check = _with(body, check=_check(body.check), remembered=None)
            return _with(bare_check, proposal=KINDS[body.check.boundary].erased(bare_check))
        case e.StepDecided():
            outcome = body.outcome and _with(body.outcome, reason=ERASED)
            return _with(body, reasons=_reasons(body.reasons), outcome=outcome, secret_marks=None)
        case e.ApprovalRequested(approval=approval):
            reasons = _reasons(approval.reasons)
            bare = _with(approval, user_or_event=ERASED, goal=ERASED, proposal={}, reasons=reasons)
            subject = ERASED if approval.boundary == "retrieval" else approval.subject
            return _with(
                body, approval=_with(bare, subject=subject, root_goal=approval.root_goal and ERASED)
            )
        case e.PredictionMade():
            return _with(body, statement=ERASED)
        case e.RunGraded():
            return _with(body, comment=body.comment and ERASED)
        case e.ApprovalDecided() | e.RunClosed():
            return _with(body, reason=ERASED)
    return body


def _setting(setting: Setting) -> Setting:
    return _with(setting, goal=ERASED, roles=[])


def _reasons(reasons: Sequence[Reason]) -> list[Reason]:
    return [_with(reason, message=ERASED) for reason in reasons]


def _check(check: Check) -> Check:
    # A source's name can be personal, and so can whatever a model wrote in place of a tool's.
    named_freely = check.boundary == "retrieval" or check.has("unknown_tool")
    found = check.classification
    return _with(
        check,
        subject=ERASED if named_freely else check.subject,
        reasons=_reasons(check.reasons),
        content=check.content and ERASED,
        classification=found and _with(found, owner=ERASED, findings=[]),
    )


def _memory_id(check: Check) -> str | None:
    return check.classification.id if check.classification else None


def _with(record: R, **changes: object) -> R:
    return record.model_copy(update=changes)
