"""One recorded run, judged again under a candidate policy.

History is kept as it happened. A call that the candidate would have stopped did run, so its result
still feeds the facts, and one changed decision does not drag the later ones with it. A call that
the candidate would have let through never ran, so nothing is known of what would have followed.
"""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import partial

from pydantic import ValidationError

from control_plane.decide.judge import judge
from control_plane.decide.prepare import Prepared
from control_plane.decide.ruling import Ruling, rule
from control_plane.decide.verdicts import Asking
from control_plane.domain import events as e
from control_plane.domain.budgets import Bucket, charges_for
from control_plane.domain.decisions import Check, Reason
from control_plane.domain.errors import Refusal
from control_plane.domain.journal import Journal
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import Claim, RunKey, Setting
from control_plane.domain.step import Step
from control_plane.gateway import new_id
from control_plane.policy.rehearsal.comparison import Place, Rejudged
from control_plane.policy.rehearsal.history_page import PastRun
from control_plane.policy.rehearsal.recorded import Gatherer, RecordedStep, Timed, why_not_whole
from control_plane.policy.rehearsal.sandbox import Preparer
from control_plane.proposals.case import Case


@dataclass
class Shared:
    """What the runs of one replay have in common. None of it grows with unchanged runs."""

    prepare: Preparer
    counters: dict[Bucket, Decimal] = field(default_factory=dict)
    new_claims: dict[tuple[str, str], Claim | None] = field(default_factory=dict)
    """Writes that only the candidate grants."""
    outcomes: dict[Place, Rejudged | str] = field(default_factory=dict)
    """Since they were last taken."""


class Rerun:
    def __init__(self, shared: Shared, past: PastRun, is_whole: bool) -> None:
        self.key, self.gatherer = RunKey(past.tenant_id, past.run_id), Gatherer()
        self._shared, self._past = shared, past
        self._ledger = Ledger(counters=shared.counters, claims=ChainMap({}, shared.new_claims))
        self._approvals: dict[str, str] = {}
        """For each recorded approval, the one that the candidate opened in its place."""
        self._is_selected = past.selected and is_whole
        self._lost = "erased" if past.erased else None

    def play(self, move: RecordedStep | Timed) -> Asking[bool]:
        if not isinstance(move, RecordedStep):
            self._act(move)
        elif self._is_selected and not self._lost:
            yield from self._judge(move)
        else:
            self._follow(move)
        return True

    def _judge(self, step: RecordedStep) -> Asking[None]:
        journal = Journal(self._ledger, self.key, step.at, new_id)
        if step.is_beyond_policy:
            for body in [*(b for b in step.bodies if isinstance(b, e.RunStarted)), step.decided]:
                journal.record(body)
            self._note(step, [Rejudged(each.check, each.check) for each in step.checks])
            return
        try:
            prepared = self._prepare(step)
            recorded = dict(zip(prepared.cases, step.checks, strict=True))
            _put_back_switches(journal, step.decided.reasons)
            _put_back_unknown_prompt(journal, step, prepared.step.prompt_version)
            reply = yield from judge(journal, prepared, partial(self._rule, recorded))
        except (Refusal, ValidationError):
            self._lost = "past a limit"
            self._follow(step)
            return
        self._ledger.events.clear()
        outcomes = []
        for (case, before), after in zip(recorded.items(), reply.checks, strict=True):
            self._reconcile(case, before, after, step.at)
            outcomes.append(why_not_whole(before) or Rejudged(before.check, after))
        self._note(step, outcomes)

    def _note(self, step: RecordedStep, outcomes: Sequence[Rejudged | str]) -> None:
        for nth, outcome in enumerate(outcomes):
            self._shared.outcomes[Place(self.key, step.decided.step, nth)] = outcome

    def _prepare(self, step: RecordedStep) -> Prepared:
        named = {"tenantId": self.key.tenant_id, "runId": self.key.run_id}
        prepared = self._shared.prepare.again(
            Step.model_validate(step.request() | named), step.checks
        )
        # Other runs are known only by the store's digest of their user, so this one must be too.
        return replace(
            prepared, identity=replace(prepared.identity, user_digest=self._past.user_digest)
        )

    def _rule(
        self, recorded: dict[Case, e.ProposalChecked], journal: Journal, case: Case
    ) -> Asking[Ruling]:
        before = recorded[case].check
        is_others = before.original and before.original.run_id != self.key.run_id
        if is_others or why_not_whole(recorded[case]):
            return Ruling(before.reasons, before.original)
        _put_back_switches(journal, before.reasons)
        return (yield from rule(journal, case))

    def _reconcile(
        self, case: Case, checked: e.ProposalChecked, after: Check, at: datetime
    ) -> None:
        before = checked.check
        if before.approval and after.approval:
            self._approvals[before.approval.id] = after.approval.id
        if case.call_id and before.decision == "allow" != after.decision:
            self._ran_anyway(case, checked, at)
        if case.call_id and after.decision == "allow" != before.decision:
            self._lost = "after a call that never ran"
            if case.claim:
                claim = (self.key.tenant_id, case.claim)
                self._shared.new_claims[claim] = self._ledger.claims[claim]

    def _ran_anyway(self, case: Case, checked: e.ProposalChecked, at: datetime) -> None:
        """It takes its result and blocks its duplicates, but spends nothing."""
        journal = Journal(self._ledger, self.key, at, new_id)
        journal.record(checked.model_copy(update={"derived": case.derived(journal), "charges": []}))

    def _act(self, act: Timed) -> None:
        if self.key not in self._ledger.runs:
            return
        journal, body = Journal(self._ledger, self.key, act.at, new_id), act.body
        if isinstance(body, e.ApprovalDecided):
            if body.approval_id not in self._approvals:
                return
            body = body.model_copy(update={"approval_id": self._approvals[body.approval_id]})
        journal.record(body)

    def _follow(self, step: RecordedStep) -> None:
        """Not judged, but what it really spent is charged to the candidate's shared budgets."""
        if self._is_selected and self._lost:
            self._note(step, [self._lost] * len(step.checks))
        journal, past = Journal(self._ledger, self.key, step.at, new_id), self._past
        if self.key not in self._ledger.runs:  # its start may lie before the stretch that is read
            journal.record(
                e.RunStarted(
                    agent=past.agent, user="", user_digest=past.user_digest, setting=Setting()
                )
            )
        budgets = self._shared.prepare.policy.manifest.budgets
        for body in step.bodies:
            if isinstance(body, e.ProposalChecked | e.UsageReported):
                amounts = {c.counter: c.amount for c in body.charges if not c.is_shared}
                journal.record(
                    body.model_copy(update={"charges": charges_for(amounts, budgets, step.at)})
                )
            elif isinstance(body, e.ResultReported) and journal.call(body.call_id):
                journal.record(body)
        self._ledger.events.clear()
        self._ledger.evidence.clear()
        self._ledger.said.clear()


def _put_back_unknown_prompt(journal: Journal, step: RecordedStep, stated: str | None) -> None:
    """Only the store could tell, and it may have the version by now."""
    run = journal.ledger.runs.get(journal.key)
    label = stated or (run and run.setting.prompt_version) or ""
    was_unknown = any(reason.policy == "core.prompts" for reason in step.decided.reasons)
    journal.ledger.unknown_prompts = {label} if was_unknown else set()


def _put_back_switches(journal: Journal, reasons: list[Reason]) -> None:
    """A switch is no part of a policy, so each holds just where it was recorded to have held."""
    journal.ledger.switches = {r.switch.key: r.switch for r in reasons if r.switch}
