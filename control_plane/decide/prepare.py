"""All that can be done for a step before the store is read: masking, parsing and detection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from control_plane.decide import family
from control_plane.decide.identity import Identity
from control_plane.decide.observations import Reported, masked_prediction, received
from control_plane.detect.sensitive.masking import AlreadyMasked, Masker
from control_plane.detect.sensitive.privacy import holds_sensitive
from control_plane.detect.sensitive.secret_marks import marks_of, recognised
from control_plane.domain import tripwires
from control_plane.domain.budgets import charge_to
from control_plane.domain.digests import Digester
from control_plane.domain.errors import Invalid, TooLarge
from control_plane.domain.events import MessagesReceived, PredictionMade
from control_plane.domain.fold import MOST_SECRET_MARKS
from control_plane.domain.journal import Journal
from control_plane.domain.kept import Kept
from control_plane.domain.keys import Key
from control_plane.domain.ledger import Ledger, Needs
from control_plane.domain.limits import Limits
from control_plane.domain.manifest import AFTER_THE_FACT
from control_plane.domain.state import Run, RunKey, SecretMark, Setting
from control_plane.domain.step import Step
from control_plane.domain.switches import CallRef
from control_plane.proposals.case import Case
from control_plane.proposals.context import Allowance, Context, Models, Policy
from control_plane.proposals.kinds import proposals_in

_SETTING = tuple(Setting.model_fields)


@dataclass(frozen=True)
class Prepared:
    step: Step
    context: Context
    identity: Identity
    messages: list[MessagesReceived]
    results: list[Reported]
    predictions: list[PredictionMade]
    cases: list[Case]
    trace_id: str | None
    known_marks: Sequence[SecretMark]
    """Those of the run's earlier secrets, which were masked in this step too."""
    new_marks: list[SecretMark]

    @property
    def run(self) -> RunKey:
        return self.context.run

    @property
    def only_reports(self) -> bool:
        """It tells of work already done, which no switch may keep off the record."""
        said = {role for event in self.messages for role in event.roles or ["user"]}
        goes_on = self.cases or self.predictions or "user" in said
        return bool(self.results or self.step.usage or said) and not goes_on

    @property
    def reads_messages(self) -> bool:
        return self.context.policy.reads_messages or any(case.confirms for case in self.cases)

    def needs(self, ledger: Ledger, now: datetime) -> Needs:
        """As far as can be told: once `ledger` holds the run and its calls, there may be more."""
        manifest, run = self.context.manifest, ledger.runs.get(self.run)
        named = [item.call_id for item in self.results] + [case.call_id for case in self.cases]
        needs = Needs(
            calls=[call_id for call_id in named if call_id],
            claims=[case.claim for case in self.cases if case.claim],
            counters=[],
            tripwires=[],
            predictions=[prediction.name for prediction in self.predictions],
            approvals=[case.action for case in self.cases] if run and run.has_approvals else [],
        )
        if manifest.memory.keep:
            needs.memories += (case.recalls for case in self.cases if case.recalls is not None)
        if manifest.checks_prompts:
            stated = self.identity.setting.get("prompt_version")
            needs.prompt = stated or (run.setting.prompt_version if run else None)
        if manifest.undoing_tools:  # a late result must not touch the write granted in its place
            calls = (ledger.calls.get((*self.run, result.call_id)) for result in self.results)
            needs.claims += (call.claim for call in calls if call and call.claim)
        counted = {*AFTER_THE_FACT, *(name for case in self.cases for name in case.amounts)}
        kin = family.add_needs(needs, ledger, self.run, self.identity.delegated_by)
        root_id = kin.root_id if kin else None
        shared = [b for b in manifest.budgets if (b.is_shared or root_id) and b.counter in counted]
        if shared or manifest.tripwires:
            run = run or self._as_it_would_start(ledger, now)
            needs.counters += (run.bucket(charge_to(b, Decimal(0), now)) for b in shared)
            needs.tripwires += tripwires.on_denials(manifest.tripwires, self.run, run.agent)
            for result in self.results:
                if call := ledger.calls.get((*self.run, result.call_id)):
                    needs.tripwires += tripwires.on_tool(
                        manifest.tripwires, run.tenant_id, call.name
                    )
        return needs

    def _as_it_would_start(self, ledger: Ledger, now: datetime) -> Run:
        if named := self.identity.delegated_by:
            journal = Journal(ledger, self.run, now, self.context.new_id)
            return family.start_child(journal, self.identity, named).run(self.run, now)
        return self.identity.as_stated().run(self.run, now)


def prepare(
    step: Step,
    caller: Key,
    policy: Policy,
    *,
    limits: Limits,
    digest: Digester,
    new_id: Callable[[], str],
    trace_id: str | None = None,
    seconds: float | None = None,
    from_record: bool = False,
    models: Models,
    kept: Kept,
    marks: Sequence[SecretMark] = (),
) -> Prepared:
    """`seconds` is the time for schemas and patterns, if it is less than the limit.

    A step that is rebuilt `from_record` was masked before it was stored.
    """
    proposals, said = proposals_in(step), step.said
    _require_within(
        limits,
        proposals=len(proposals),
        results=len(step.tool_results),
        predictions=len(step.predictions),
    )
    masker: Masker = AlreadyMasked()
    mask_name, new_marks = masker.text, []
    if not from_record:
        content = [step.goal, *(message.content for message in said)]
        content += [result.output for result in step.tool_results]
        content += [prediction.statement for prediction in step.predictions]
        content += [kind.free_text(proposal) for kind, proposal in proposals]
        mask_name = Masker(digest.fingerprint).text
        masker = Masker.of(content, fingerprint=digest.fingerprint)
        new_marks = [mark for mark in marks_of(masker.labels, digest) if mark not in marks]
        masker = masker.with_secrets(recognised(marks, content, digest))
    identity = _identity(step, caller, digest, masker, mask_name)
    tenant_id = caller.tenant_id or identity.tenant_id
    if tenant_id is None:
        raise Invalid("tenantId", "every step needs it, unless the key is pinned to a tenant")

    run = RunKey(tenant_id, mask_name(step.run_id or f"run_{new_id()}"))
    context = Context(
        run,
        policy,
        limits,
        digest,
        new_id,
        masker,
        mask_name,
        Allowance(seconds or limits.policy_seconds),
        models,
        kept,
        # A live run keeps this for whatever policy comes next. A replay has only the one.
        holds_sensitive if policy.reads_seen or not from_record else lambda _: False,
    )
    cases = [kind(context, proposal) for kind, proposal in proposals]
    results = [Reported.of(result, context) for result in step.tool_results]
    messages = received(said, context)
    return Prepared(
        step,
        context,
        identity,
        messages,
        results,
        [masked_prediction(prediction, context) for prediction in step.predictions],
        cases,
        trace_id,
        marks,
        new_marks[-MOST_SECRET_MARKS:],
    )


def _require_within(limits: Limits, **counts: int) -> None:
    for what, count in counts.items():
        if count > limits.max_proposals:
            raise TooLarge(
                f"This step has {count} {what}, and the limit is {limits.max_proposals}. "
                "Send them over several steps."
            )


def _identity(
    step: Step, caller: Key, digest: Digester, masker: Masker, mask_name: Callable[[str], str]
) -> Identity:
    setting: dict[str, Any] = {}
    for name in _SETTING:
        value = getattr(step, name)
        if isinstance(value, list):
            setting[name] = [mask_name(item) for item in value]
        elif value is not None:
            setting[name] = masker.text(value) if name == "goal" else mask_name(value)
    named = step.delegated_by
    return Identity(
        caller=caller,
        tenant_id=step.tenant_id and mask_name(step.tenant_id),
        agent=step.agent and mask_name(step.agent),
        user=step.user_or_event and mask_name(step.user_or_event),
        user_digest=digest("user", step.user_or_event),
        setting=setting,
        delegated_by=CallRef(run_id=mask_name(named.run_id), call_id=mask_name(named.call_id))
        if named
        else None,
    )
