"""One recorded run, judged again under a candidate policy.

History is kept as it happened. A call that the candidate would have stopped did run, so its result
still feeds the facts, and one changed decision does not drag the later ones with it. A call that
the candidate would have let through never ran, so nothing is known of what would have followed.

The runs of a family are all judged if any is selected, since each rests on the others.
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
from control_plane.policy.rehearsal.history_page import PastFamily, PastRun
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


class _FamilyCounters(ChainMap[Bucket, Decimal]):
    """A family's own counters, which go when it does, in front of those that all runs share."""

    def __setitem__(self, bucket: Bucket, used: Decimal) -> None:
        own, shared = self.maps
        (own if bucket.per in ("run", "below") else shared)[bucket] = used

    def __copy__(self) -> "_FamilyCounters":
        return _FamilyCounters(*map(dict, self.maps))


class Rerun:
    def __init__(
        self, shared: Shared, past: PastRun, is_whole: bool, parent: "Rerun | None" = None
    ) -> None:
        self.key, self.gatherer = RunKey(past.tenant_id, past.run_id), Gatherer()
        self.children: int | None = None
        """How many it has in all, once its last event has been read."""
        self._shared, self._past, self._born = shared, past, 0
        self._ledger = Ledger(counters=shared.counters, claims=ChainMap({}, shared.new_claims))
        self._approvals: dict[str, str] = {}
        """For each recorded approval, the one that the candidate opened in its place."""
        self._is_selected = self._is_judged = past.selected and is_whole
        self._lost = "erased" if past.erased else None
        self.family: RunKey = self.key
        self._above: list[Rerun] = []
        if family := past.family:
            self._join(family, parent, is_whole)

    def _join(self, family: PastFamily, parent: "Rerun | None", is_whole: bool) -> None:
        self.family = self.key._replace(run_id=family.root_id)
        if not family.in_reach:
            self._lost = "family out of reach"
        if parent is None:
            self._ledger.counters = _FamilyCounters({}, self._shared.counters)
            self._is_judged = family.selected and is_whole and family.parent_id is None
            return
        parent._born += 1
        self._ledger.counters, self._ledger.tracers = (
            parent._ledger.counters,
            parent._ledger.tracers,
        )
        self._is_judged, self._above = parent._is_judged, [*parent._above, parent]

    @property
    def is_over(self) -> bool:
        """Nothing later in the log names it. A child can start after its parent's last event."""
        return self.children is not None and self._born >= self.children

    def play(self, move: RecordedStep | Timed) -> Asking[bool]:
        for above in self._above:
            self._lost = self._lost or above._lost
        if not isinstance(move, RecordedStep):
            self._act(move)
        elif self._is_judged and not self._lost:
            self._look_up(move)
            yield from self._judge(move)
        else:
            self._follow(move)
        return True

    def _look_up(self, step: RecordedStep) -> None:
        """What a gateway reads of the runs above, as the candidate has left them."""
        for above in self._above:
            self._ledger.runs[above.key] = above._ledger.runs[above.key]
            self._ledger.evidence.update(above._ledger.evidence)
        if self._above and step.start:
            self._ledger.calls.update(self._above[-1]._ledger.calls)

    def _judge(self, step: RecordedStep) -> Asking[None]:
        journal = Journal(self._ledger, self.key, step.at, new_id)
        checks = [] if step.is_beyond_policy else step.checks
        if step.is_beyond_policy and (start := step.start) and not start.delegation:
            journal.record(start)
        try:
            prepared = self._prepare(step, checks)
            recorded = dict(zip(prepared.cases, checks, strict=True))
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
        self._note(step, outcomes or [Rejudged(each.check, each.check) for each in step.checks])

    def _note(self, step: RecordedStep, outcomes: Sequence[Rejudged | str]) -> None:
        for nth, outcome in enumerate(outcomes if self._is_selected else ()):
            self._shared.outcomes[Place(self.key, step.decided.step, nth)] = outcome

    def _prepare(self, step: RecordedStep, checks: list[e.ProposalChecked]) -> Prepared:
        named = {"tenantId": self.key.tenant_id, "runId": self.key.run_id}
        prepared = self._shared.prepare.again(
            Step.model_validate(step.request(checks) | named), checks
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
        if self._lost:
            self._note(step, [self._lost] * len(step.checks))
        journal, past = Journal(self._ledger, self.key, step.at, new_id), self._past
        if self.key not in self._ledger.runs:  # its start may lie before the stretch that is read
            known = {"agent": past.agent, "user_digest": past.user_digest}
            journal.record(step.start or e.RunStarted(**known, user="", setting=Setting()))
        budgets = self._shared.prepare.policy.manifest.budgets
        for body in step.bodies:
            if isinstance(body, e.ProposalChecked | e.UsageReported):
                amounts = {c.counter: c.amount for c in body.charges if not c.is_shared}
                journal.record(
                    body.model_copy(update={"charges": charges_for(amounts, budgets, step.at)})
                )
            elif isinstance(body, e.ResultReported) and journal.call(body.call_id):
                journal.record(body)
            if isinstance(body, e.MessagesReceived) and self._above:  # they see what it saw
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
