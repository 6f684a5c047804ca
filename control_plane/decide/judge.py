"""One step of a run, from its identity to its answer."""

from collections.abc import Sequence

from control_plane.decide import family, observations
from control_plane.decide.prepare import Prepared
from control_plane.decide.ruling import Rule, Ruling, record, rule, turn_away
from control_plane.decide.stops import run_stops, step_faults, switches_on
from control_plane.decide.verdicts import Asking
from control_plane.domain.decisions import (
    Check,
    Evaluation,
    Reason,
    decide,
    denial,
    outcome_of,
    summarise,
)
from control_plane.domain.events import PredictionMade, RunChanged, StepDecided
from control_plane.domain.journal import Journal
from control_plane.proposals.case import Case

_REPEATS_ITSELF = denial(
    "duplicates", "duplicate_call", "This atomic step proposes one action twice. Propose it once."
)


def judge(journal: Journal, prepared: Prepared, rule: Rule = rule) -> Asking[Evaluation]:
    """Raises a `Refusal` only before it has recorded anything. Only a replay brings its `rule`."""
    step, identity = prepared.step, prepared.identity
    existing = journal.ledger.runs.get(journal.key)
    mismatches = identity.mismatches(existing)
    if not mismatches:
        observations.require_allowed_calls(journal, prepared.results)
    predictions = [] if mismatches else observations.new_predictions(journal, prepared.predictions)
    if existing is None and identity.delegated_by and not mismatches:
        journal.record(started := family.start_child(journal, identity, identity.delegated_by))
        mismatches = [started.disowned] if started.disowned else []
    elif existing is None:
        journal.record(identity.start())
    if mismatches:
        return _deny_all(journal, prepared, mismatches)

    reasons = yield from _observe(journal, prepared, predictions)
    if not prepared.only_reports:
        faults = step_faults(journal, prepared.context.manifest)
        reasons = (
            faults or family.role_faults(journal, identity.setting.get("roles", []))
        ) + reasons
    if decide(reasons) == "deny":
        return _deny_all(journal, prepared, reasons)

    if step.atomic:
        checks = yield from _all_or_nothing(journal, prepared.cases, rule)
    else:
        checks = []
        for case in prepared.cases:
            checks.append(record(journal, case, (yield from rule(journal, case))))
    return _conclude(journal, prepared, checks, reasons + _engine_fault(checks))


def resend(journal: Journal, prepared: Prepared, first: Evaluation) -> Evaluation:
    """Repeat the reply that was lost, except for what has been stopped since."""
    faults = [] if prepared.only_reports else run_stops(journal)
    stops = [
        [] if check.decision == "deny" else faults or switches_on(journal, case)
        for case, check in zip(prepared.cases, first.checks, strict=True)
    ]
    if not (faults or any(stops)):
        return first.model_copy(update={"replayed": True})
    if prepared.step.atomic:
        stops = [reasons or next(filter(None, stops), faults) for reasons in stops]
    checks = []
    for case, check, reasons in zip(prepared.cases, first.checks, stops, strict=True):
        case.call_id = check.call_id  # it may have been generated the first time
        checks.append(turn_away(journal, case, reasons) if reasons else check)
    return _conclude(journal, prepared, checks, faults, resent=True)


def _observe(
    journal: Journal, prepared: Prepared, predictions: Sequence[PredictionMade]
) -> Asking[list[Reason]]:
    run, reasons = journal.run, []
    if not run.closed:
        sent = prepared.identity.setting
        if run.delegation:
            roles = family.roles_within(journal, sent.get("roles", run.setting.roles))
            sent = sent | {"roles": roles, "parent_run_id": run.delegation.parent.run_id}
        if run.has_delegated:
            family.note_seen_below(journal)
        if any(value != getattr(run.setting, name) for name, value in sent.items()):
            journal.record(RunChanged(setting=run.setting.model_copy(update=sent)))
        for messages in prepared.messages:
            reasons += yield from observations.record_messages(journal, prepared.context, messages)
        for prediction in predictions:
            observations.record_prediction(journal, prediction)
    for result in prepared.results:
        reasons += yield from observations.record_result(journal, prepared.context, result)
    if prepared.step.usage:
        observations.record_usage(journal, prepared.context, prepared.step.usage)
    return reasons


def _all_or_nothing(journal: Journal, cases: Sequence[Case], rule: Rule) -> Asking[list[Check]]:
    """Rehearse on a copy, so that each proposal sees those before it, yet nothing is spent."""
    rehearsal = journal.rehearsal()
    rulings: list[Ruling] = []
    granted: set[str | None] = set()
    all_allowed = True
    for case in cases:
        ruling = yield from rule(rehearsal, case)
        check = record(rehearsal, case, ruling)
        names = {case.action, case.claim} - {None}
        if check.decision == "allow":
            granted |= names
        elif names & granted and (check.original or check.decision == "escalate"):
            # What stood in its way was granted only in the rehearsal, so it must not be named.
            ruling = Ruling([_REPEATS_ITSELF] if case.action in granted else ruling.reasons)
        all_allowed &= check.decision == "allow"
        rulings.append(ruling)
    return [
        record(journal, case, ruling, hold_back=not all_allowed)
        for case, ruling in zip(cases, rulings, strict=True)
    ]


def _engine_fault(checks: Sequence[Check]) -> list[Reason]:
    """It is a fault of the whole step, unless some proposal was granted before it struck."""
    if any(check.decision != "deny" for check in checks):
        return []
    return [r for check in checks for r in check.reasons if r.policy == "core.engine"][:1]


def _deny_all(journal: Journal, prepared: Prepared, reasons: list[Reason]) -> Evaluation:
    faults = [reason for reason in reasons if reason.effect == "deny"]
    checks = [turn_away(journal, case, faults) for case in prepared.cases]
    return _conclude(journal, prepared, checks, reasons)


def _conclude(
    journal: Journal,
    prepared: Prepared,
    checks: list[Check],
    reasons: list[Reason],
    resent: bool = False,
) -> Evaluation:
    step, context = prepared.step, prepared.context
    decision = summarise(checks, reasons)
    journal.record(
        StepDecided(
            step=journal.run.steps + 1,
            key_id=prepared.identity.caller.id,
            policy_version=context.policy.version,
            decision=decision,
            reasons=reasons,
            atomic=step.atomic,
            resent=resent,
            outcome=outcome_of(
                checks, reasons, bool(step.final_answer and step.final_answer.refusal)
            ),
            trace_id=prepared.trace_id,
            secret_marks=prepared.new_marks or None,
        )
    )
    run = journal.run
    return Evaluation(
        run_id=run.run_id,
        decision=decision,
        status=run.standing(journal.now, context.limits.idle_time).status,
        state_version=str(run.seq),
        policy_version=context.policy.version,
        checks=checks,
        reasons=reasons,
        replayed=resent,
    )
