"""Playing one scenario."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from control_plane.decide.judge import judge
from control_plane.domain.decisions import Decision, Evaluation, Reason
from control_plane.domain.errors import Refusal
from control_plane.domain.events import ApprovalDecided
from control_plane.domain.journal import Journal
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import RunKey
from control_plane.domain.step import Step
from control_plane.gateway import new_id
from control_plane.policy.rehearsal.sandbox import Preparer, Sandbox
from control_plane.policy.rehearsal.scenario import Expected, ExpectedStep, Move, Scenario


class Unmet(Exception):
    def __init__(self, place: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.place = place


async def play(box: Sandbox, scenario: Scenario) -> None:
    """Raises `Unmet` at the first step that goes otherwise, since the rest would only follow."""
    stage = _Stage(box, scenario)
    for index, move in enumerate(scenario.steps):
        try:
            problems = await stage.make(move)
        except Refusal as refusal:
            problems = [f"the request was refused: {refusal}"]
        if problems:
            raise Unmet(("steps", index), f"step {index + 1}: {'; '.join(problems)}")
    standing = stage.ledger.runs[stage.run].standing(stage.now, box.prepare.limits.idle_time)
    if scenario.final_status not in (None, standing.status):
        said = f"expected the status {scenario.final_status}, but it is {standing.status}"
        raise Unmet(("finalStatus",), f"{said}: {standing.reason}")


class _Stage:
    def __init__(self, box: Sandbox, scenario: Scenario) -> None:
        self.box, self.now, self.ledger = box, scenario.now, Ledger()
        self.run = RunKey("tenant", "run")
        self._flags = {c for move in scenario.steps if move.expect for c in move.expect.all_flags}
        self._stopped: set[tuple[RunKey, str | None]] = set()
        """Calls that the scenario expected to be stopped."""

    async def make(self, move: Move) -> list[str]:
        if move.send:
            reply = await self._send(move.send, self._preparer(move.expect))
            if move.expect:
                stopped = (check for check in reply.checks if check.decision != "allow")
                self._stopped |= {(self.run, check.call_id) for check in stopped}
            return list(_differences(move.expect, reply) if move.expect else _faults(reply))
        if move.wait:
            self.now += move.wait
            return []
        status: Literal["approved", "rejected"] = "approved" if move.approve else "rejected"
        return self._decide(move, status)

    def _preparer(self, expect: ExpectedStep | None) -> Preparer:
        """Observed policies are enforced, but for the findings that are expected as flags."""
        flags = expect.all_flags if expect and expect.is_a_stop else self._flags
        return replace(self.box.prepare, policy=self.box.prepare.policy.enforcing(but_for=flags))

    async def _send(self, step: Step, prepare: Preparer) -> Evaluation:
        """A step goes to the same run as the one before it, unless it names another."""
        self.run = RunKey(step.tenant_id or self.run.tenant_id, step.run_id or self.run.run_id)
        known, named = self.ledger.runs.get(self.run), step.delegated_by
        unsaid = {} if known or named else {"user_or_event": "user"}
        parent = self.ledger.runs.get(self.run._replace(run_id=named.run_id)) if named else None
        said = {name: value for name, value in step if value is not None}
        said["tool_results"] = [r for r in step.tool_results if not self._never_ran(r.call_id)]
        step = step.model_copy(update=unsaid | said | self.run._asdict())
        prepared = prepare(step, known or parent)
        self.run = prepared.run
        [reply] = await self.box.run([judge(self._journal(), prepared)])
        if isinstance(reply, Refusal):
            raise reply
        return reply

    def _never_ran(self, call_id: str) -> bool:
        """A recorded run still reports its result, after its `expect` has been corrected."""
        call = self._journal().call(call_id)
        return (self.run, call_id) in self._stopped and not (call and call.allowed_at)

    def _decide(self, move: Move, status: Literal["approved", "rejected"]) -> list[str]:
        role, call_id = move.approve or move.reject, move.call_id
        run = self.run._replace(run_id=move.run_id or self.run.run_id)
        journal = replace(self._journal(), key=run)
        for approval in reversed(journal.approvals()):
            is_meant = approval.role == role and call_id in (None, approval.proposal.get("callId"))
            if is_meant and approval.status_at(self.now) == "pending":
                journal.record(
                    ApprovalDecided(by="scenario", approval_id=approval.id, status=status)
                )
                return []
        return [f"no approval is waiting for {role}"]

    def _journal(self) -> Journal:
        return Journal(self.ledger, self.run, self.now, new_id)


def _faults(reply: Evaluation, expected: Iterable[str] = ()) -> Iterator[str]:
    """A rule that crashes also denies, which must not pass for the denial that was meant."""
    if "policy_error" not in expected:
        yield from {reason.message for reason in reply.all_reasons if reason.code == "policy_error"}


def _differences(expected: ExpectedStep, reply: Evaluation) -> Iterator[str]:
    yield from _faults(reply, expected.all_codes | expected.all_flags)
    yield from _unmet(expected, reply.decision, reply.all_reasons)
    if expected.status not in (None, reply.status):
        yield f"expected the status {expected.status}, but it is {reply.status}"
    if expected.checks is None:
        return
    if len(expected.checks) != len(reply.checks):
        yield f"expected {len(expected.checks)} checks, but there are {len(reply.checks)}"
        return
    for wanted, check in zip(expected.checks, reply.checks, strict=True):
        for problem in _unmet(wanted, check.decision, check.reasons):
            yield f"{check.subject}: {problem}"


def _unmet(expected: Expected, decision: Decision, reasons: list[Reason]) -> Iterator[str]:
    objections = [reason for reason in reasons if reason.effect != "flag"]
    if expected.decision not in (None, decision):
        why = "".join(f" ({reason.code}: {reason.message})" for reason in objections[:1])
        yield f"expected {expected.decision}, but got {decision}{why}"
        return
    flagged = [reason for reason in reasons if reason.effect == "flag"]
    for name, wanted, got in (
        ("codes", expected.codes, objections),
        ("flags", expected.flags, flagged),
    ):
        codes = sorted({reason.code for reason in got})
        if wanted is not None and sorted(set(wanted)) != codes:
            yield f"expected the {name} [{', '.join(wanted)}], but got [{', '.join(codes)}]"
