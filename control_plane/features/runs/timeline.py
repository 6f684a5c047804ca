"""A trace keeps a list for each kind of thing. This joins them up again, in order of time."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from control_plane.domain import trace as t
from control_plane.domain.approvals import Approval
from control_plane.domain.grades import RULING


@dataclass(frozen=True)
class Proposal:
    check: t.PolicyCheck
    words: str
    approval: Approval | None
    call: t.TracedCall | None
    """Absent for a held call that was sent again: the trace keeps only its last sending."""
    source: t.ContextEntry | None
    memory: t.TracedMemory | None
    answer: t.TracedAnswer | None
    child: t.ChildRun | None
    is_ruling: bool
    """It is a rule's stop of a call, which can be graded right or wrong."""
    ruling: t.TracedGrade | None


@dataclass(frozen=True)
class Moment:
    """A step with its proposals, or an approver's verdict."""

    at: datetime
    step: t.TracedStep | None = None
    proposals: tuple[Proposal, ...] = ()
    verdict: t.PolicyCheck | None = None

    @property
    def is_silent(self) -> bool:
        """A step that only reported usage or results, which are shown with their calls."""
        step = self.step
        return step is not None and not (step.messages or step.reasons or self.proposals)

    @property
    def is_routine(self) -> bool:
        return self.step is not None and self.step.decision == "allow"


def timeline_of(trace: t.ReferenceRunTrace) -> list[Moment]:
    by_step = defaultdict(list)
    for proposal in _proposals(trace):
        by_step[proposal.check.step].append(proposal)
    steps = [Moment(step.at, step, tuple(by_step[step.step])) for step in trace.steps]
    verdicts = [
        Moment(check.at, verdict=check)
        for check in trace.policy_checks
        if check.boundary == "approval" and check.decision != "escalate"
    ]
    return list(heapq.merge(steps, verdicts, key=lambda moment: moment.at))


def _proposals(trace: t.ReferenceRunTrace) -> Iterator[Proposal]:
    approvals = {approval.id: approval for approval in trace.approvals}
    sources, memories, answers = iter(trace.context), iter(trace.memory_writes), iter(trace.answers)
    calls = defaultdict(list)  # a model may repeat a call's id within one step
    for call in trace.tool_calls:
        calls[call.step, call.call_id, call.decision].append(call)
    started, stops = _started_by(trace), _stops(trace)
    rulings = {(g.step, g.call_id): g for g in trace.grades if g.name == RULING and g.stands}
    checks = (check for check in trace.policy_checks if check.boundary != "approval")
    for check, decision in zip(checks, trace.model_decisions, strict=True):
        place = check.step, check.call_id
        same = calls[check.step, check.call_id or "", check.decision]
        yield Proposal(
            check=check,
            words=decision.proposal,
            approval=approvals.get(check.approval_id or ""),
            call=same.pop(0) if same else None,
            source=next(sources) if check.boundary == "retrieval" else None,
            memory=next(memories) if check.boundary == "memory" else None,
            answer=next(answers) if check.boundary == "final_answer" else None,
            child=started.get((check.step, check.call_id or ""))
            if check.decision == "allow"
            else None,
            is_ruling=stops.get(place) is check,
            ruling=rulings.get(place),
        )


def _stops(trace: t.ReferenceRunTrace) -> dict[tuple[int, str | None], t.PolicyCheck]:
    """By step and call. A hold stands for its repeats and for the denial after a rejection."""
    calls = (check for check in trace.policy_checks if check.boundary == "tool")
    stops, asked = {}, set()
    for place, check in {(check.step, check.call_id): check for check in calls}.items():
        is_rejected = any(reason.code == "approval_rejected" for reason in check.reasons)
        if check.decision != "allow" and not is_rejected and check.approval_id not in asked:
            stops[place] = check
        if check.approval_id:
            asked.add(check.approval_id)
    return stops


def descendants(children: list[t.ChildRun], depth: int = 0) -> Iterator[tuple[int, t.ChildRun]]:
    """Each after its parent, with how many runs lie between it and the top."""
    for child in children:
        yield depth, child
        yield from descendants(child.children, depth + 1)


def _started_by(trace: t.ReferenceRunTrace) -> dict[tuple[int, str], t.ChildRun]:
    """By step and call. An id that was used again counts only if each use started a run."""
    steps, children = defaultdict(list), defaultdict(list)
    for call in (call for call in trace.tool_calls if call.decision == "allow"):
        steps[call.call_id].append(call.step)
    for child in trace.children:
        children[child.call_id].append(child)
    return {
        (step, call_id): child
        for call_id, started in children.items()
        if len(started) == len(steps[call_id])
        for step, child in zip(steps[call_id], started, strict=True)
    }
