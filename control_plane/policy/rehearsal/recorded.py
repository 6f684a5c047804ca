"""A step as its events recorded it, and the request that it must have been."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from control_plane.detect.sensitive.masking import is_masked
from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.model import JsonObject
from control_plane.domain.state import RunKey
from control_plane.domain.text import ERASED
from control_plane.proposals.kinds import KINDS

_INTRUSIONS = ("core.tenant", "core.identity", "core.delegation")
_SHIPPED_RETRIEVAL = ("retrieval.access", "retrieval.freshness", "retrieval.budget")


class Timed(NamedTuple):
    at: datetime
    body: e.Payload


@dataclass(frozen=True)
class RecordedStep:
    at: datetime
    bodies: list[e.Payload]
    decided: e.StepDecided

    @cached_property
    def checks(self) -> list[e.ProposalChecked]:
        return [body for body in self.bodies if isinstance(body, e.ProposalChecked)]

    @property
    def start(self) -> e.RunStarted | None:
        return next((body for body in self.bodies if isinstance(body, e.RunStarted)), None)

    @property
    def is_beyond_policy(self) -> bool:
        """An intrusion, a refused delegation or a repeated transmission. No policy had a say."""
        return self.decided.resent or any(r.policy in _INTRUSIONS for r in self.decided.reasons)

    def request(self, checks: Iterable[e.ProposalChecked] | None = None) -> JsonObject:
        """All but the run's id and tenant, with these of its proposals."""
        request: dict[str, Any] = {"atomic": True} if self.decided.atomic else {}
        for body in self.bodies:
            _add_observation(request, body)
        if {said["role"] for said in request.get("messages", ())} == {"user"}:
            request["userMessages"] = [said["content"] for said in request.pop("messages")]
        return with_proposals(request, self.checks if checks is None else checks)


@dataclass
class Gatherer:
    """Puts one run's events together into steps, and the acts between them."""

    _pending: list[e.Payload] = field(default_factory=list)

    def add(self, at: datetime, body: e.Payload | None) -> RecordedStep | Timed | None:
        if isinstance(body, e.StepDecided):
            step, self._pending = RecordedStep(at, self._pending, body), []
            return step
        if isinstance(body, e.ApprovalDecided | e.RunClosed):
            return Timed(at, body)
        if body:
            self._pending.append(body)
        return None


def moves_of(events: Iterable[Event]) -> Iterator[tuple[RunKey, RecordedStep | Timed]]:
    gatherers: dict[RunKey, Gatherer] = defaultdict(Gatherer)
    for event in events:
        if move := gatherers[event.key].add(event.at, event.body):
            yield event.key, move


def with_proposals(request: JsonObject, checks: Iterable[e.ProposalChecked]) -> JsonObject:
    for checked in checks:
        KINDS[checked.check.boundary].add_to(request, checked.proposal)
    return request


def why_not_whole(checked: e.ProposalChecked) -> str | None:
    """Why the record lacks something that this ruling rested on."""
    check, proposal = checked.check, checked.proposal
    if proposal.get("content") == ERASED:
        return "erased"
    if is_masked(proposal):
        return "masked"
    own_rule = any(
        reason.policy not in _SHIPPED_RETRIEVAL and not reason.policy.startswith("core.")
        for reason in check.objections
    )
    if check.boundary == "retrieval" and check.decision == "deny" and own_rule:
        return "masked"  # the rule may have read the content, which a denial does not store
    return "engine fault" if any(r.policy == "core.engine" for r in check.reasons) else None


def _add_observation(request: JsonObject, body: e.Payload) -> None:
    match body:
        case e.RunStarted():
            request |= {"agent": body.agent, "userOrEvent": body.user, **body.setting.to_json()}
            if parent := body.delegation and body.delegation.parent:
                request["delegatedBy"] = {"runId": parent.run_id, "callId": parent.call_id}
        case e.RunChanged():
            request |= body.setting.to_json()
        case e.MessagesReceived():
            request.setdefault("messages", []).extend(said.to_json() for said in body.said)
        case e.ResultReported():
            result = {"callId": body.call_id, "status": body.status, "output": body.output}
            request.setdefault("toolResults", []).append(result)
        case e.PredictionMade():
            request.setdefault("predictions", []).append(body.as_sent)
        case e.UsageReported():
            request["usage"] = {"tokens": body.tokens, "costUsd": float(body.cost_usd)}
