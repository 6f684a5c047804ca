"""One conversation, sent to the judge as its runtime would have sent it.

History is kept as it happened, as in a replay. A call that the policy stops, yet which has a result
in the recording, did run: it spends nothing, but its result feeds the facts.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import zip_longest
from typing import NamedTuple

from pydantic import ValidationError

from control_plane.decide.judge import judge
from control_plane.decide.verdicts import Asking
from control_plane.domain.decisions import Reason
from control_plane.domain.errors import Malformed
from control_plane.domain.events import ProposalChecked
from control_plane.domain.journal import Journal
from control_plane.domain.ledger import Ledger
from control_plane.domain.model import JsonObject
from control_plane.domain.state import RunKey
from control_plane.domain.step import Step
from control_plane.domain.text import clip
from control_plane.domain.words import compact
from control_plane.gateway import new_id
from control_plane.policy.recordings.conversations import Conversation
from control_plane.policy.recordings.turns import Called, Returned, Said, Turn
from control_plane.policy.rehearsal.sandbox import Preparer


@dataclass(frozen=True)
class Circumstances:
    """What a recording does not say."""

    opening: JsonObject
    """The fields of each run's first step."""
    now: datetime
    failed_if: re.Pattern[str] | None

    def has_failed(self, result: Returned) -> bool:
        if result.is_error or self.failed_if is None:
            return result.is_error
        output = result.output
        return bool(self.failed_if.search(output if isinstance(output, str) else compact(output)))


class Remark(NamedTuple):
    """A turn about which some rule had something to say."""

    position: int
    """Among the conversation's turns."""
    reasons: list[Reason]


@dataclass
class Outcome:
    calls: int = 0
    answers: int = 0
    remarks: list[Remark] = field(default_factory=list)


class Rerun:
    def __init__(
        self,
        prepare: Preparer,
        conversation: Conversation,
        circumstances: Circumstances,
        keeps_history: bool = True,
    ) -> None:
        """Without `keeps_history`, what is stopped never happens, as under a gateway."""
        self.ledger = Ledger()
        self._prepare, self._circumstances = prepare, circumstances
        self._turns, self._keeps_history = conversation.transcript.turns, keeps_history
        self._opening = circumstances.opening | conversation.identity
        self._opening["runId"] = clip(conversation.id, 200)
        self._key: RunKey | None = None
        self._unsent: list[JsonObject] = []
        self._stopped: dict[str, ProposalChecked] = {}
        self._outcome = Outcome()

    def play(self) -> Asking[Outcome]:
        for position, (turn, following) in enumerate(zip_longest(self._turns, self._turns[1:])):
            if isinstance(turn, Called):
                yield from self._call(position, turn)
            elif isinstance(turn, Returned):
                yield from self._report(position, turn)
            elif _is_answer(turn, following):
                yield from self._answer(position, turn)
            else:
                self._unsent.append({"role": turn.role, "content": turn.text})
        if self._unsent:
            yield from self._send(len(self._turns) - 1, {})
        return self._outcome

    def _call(self, position: int, call: Called) -> Asking[None]:
        self._outcome.calls += 1
        proposal = {"callId": call.id, "name": call.name, "arguments": call.arguments}
        if stopped := (yield from self._send(position, {"toolCalls": [proposal]})):
            self._stopped[call.id] = stopped

    def _answer(self, position: int, said: Said) -> Asking[None]:
        self._outcome.answers += 1
        answer = {"text": said.text, "refusal": said.is_refusal}
        if (yield from self._send(position, {"finalAnswer": answer})) and self._keeps_history:
            self._unsent.append({"role": said.role, "content": said.text})

    def _report(self, position: int, result: Returned) -> Asking[None]:
        if stopped := self._stopped.pop(result.call.id, None):
            if not self._keeps_history:
                return
            self._journal().record(_as_if_granted(stopped))
        status = "failed" if self._circumstances.has_failed(result) else "success"
        reported = {"callId": result.call.id, "status": status, "output": result.output}
        yield from self._send(position, {"toolResults": [reported]})

    def _send(self, position: int, request: JsonObject) -> Asking[ProposalChecked | None]:
        """Returns its proposal, if that was stopped."""
        step = _step(self._opening | {"messages": self._unsent} | request)
        prepared = self._prepare(step, self._key and self.ledger.runs[self._key])
        self._key, self._unsent = prepared.run, []
        self._opening = {name: self._opening[name] for name in ("tenantId", "runId")}
        if self._keeps_history:
            self.ledger.events.clear()
        reply = yield from judge(self._journal(), prepared)
        reasons = [reason for check in reply.checks for reason in check.reasons]
        reasons += [reason for reason in reply.reasons if reason not in reasons]
        if reasons:
            self._outcome.remarks.append(Remark(position, reasons))
        is_stopped = reply.checks and reply.decision != "allow"
        return next(self._checked_last()) if is_stopped else None

    def _checked_last(self) -> Iterator[ProposalChecked]:
        bodies = (event.body for event in reversed(self.ledger.events))
        return (body for body in bodies if isinstance(body, ProposalChecked))

    def _journal(self) -> Journal:
        assert self._key, "the first step names the run"
        return Journal(self.ledger, self._key, self._circumstances.now, new_id)


def _is_answer(said: Said, following: Turn | None) -> bool:
    """The assistant's last word before the user speaks again."""
    ends_turn = following is None or (isinstance(following, Said) and following.role == "user")
    return said.role == "assistant" and ends_turn


def _step(request: JsonObject) -> Step:
    try:
        return Step.model_validate(request)
    except ValidationError as error:
        [problem, *_] = error.errors(include_input=False)
        raise Malformed(f"{problem['loc'][0]}: {problem['msg']}.") from None


def _as_if_granted(stopped: ProposalChecked) -> ProposalChecked:
    check, derived, proposal = stopped.check, stopped.derived, stopped.proposal
    if check.original:  # the first write stands, whatever became of its duplicate
        derived = derived.model_copy(update={"claim": None})
    if not isinstance(proposal["arguments"], dict):
        proposal = proposal | {"arguments": {}}
    granted = {"check": check.model_copy(update={"decision": "allow"}), "names_call": True}
    return stopped.model_copy(
        update=granted | {"derived": derived, "proposal": proposal, "charges": []}
    )
