"""One proposal's way through its checkpoint: rule on it, then record the ruling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from control_plane.decide import remembering, verdicts
from control_plane.decide.stops import switches_on
from control_plane.detect.sensitive.masking import Masker
from control_plane.domain import approvals, tripwires
from control_plane.domain.approvals import Approval, Settlement
from control_plane.domain.budgets import Charge, Overrun, charges_for
from control_plane.domain.conversation import Said
from control_plane.domain.decisions import (
    HELD_BACK,
    Check,
    Decision,
    Original,
    Reason,
    decide,
    denial,
)
from control_plane.domain.events import ApprovalEnded, ApprovalRequested, ProposalChecked
from control_plane.domain.journal import Journal
from control_plane.domain.model import JsonObject
from control_plane.domain.switches import Switch
from control_plane.domain.text import clip
from control_plane.proposals.case import Case, Veto
from control_plane.proposals.run_input import overruns

_LONGEST_MESSAGE = 2000
_HELD_BACK = denial(
    "atomic", HELD_BACK, "Another proposal of this atomic step was not allowed, so none is granted."
)


@dataclass(frozen=True)
class Ruling:
    """The reasons against a proposal, before approvals are taken into account."""

    reasons: Sequence[Reason]
    original: Original | None = None
    overruns: list[Overrun] | None = None
    """Absent if Rego was not asked."""
    remembered: JsonObject | None = None


Rule = Callable[[Journal, Case], verdicts.Asking[Ruling]]


def rule(journal: Journal, case: Case) -> verdicts.Asking[Ruling]:
    stops = switches_on(journal, case)
    if (veto := Veto(stops) if stops else case.veto(journal)).reasons:
        return Ruling(veto.reasons, veto.original)
    policy, board = case.context.policy, journal.switches
    over = overruns(journal, policy.manifest, case.amounts)
    names = case.policies(verdicts.enforced(policy, case.boundary, board))
    input = case.input(journal, policy.manifest.agents[journal.run.agent], over)
    found = yield from verdicts.ask(policy, names, board, input.to_json())
    killed = map(_no_evidence, board.stopping("source", *case.cites(journal.run)))
    reasons = [*found.reasons, *case.backstop(found.reasons), *killed]
    if case.says is None or decide(reasons) == "deny":
        return Ruling(reasons, overruns=over)
    message = Said(role="assistant", content=case.says)
    heard = yield from remembering.of_message(journal, case.context, message)
    return Ruling(reasons + heard.reasons, overruns=over, remembered=heard.remembered or None)


def _no_evidence(switch: Switch) -> Reason:
    message = f"The source {switch.name} is switched off, so it is no evidence. Do not rely on it."
    return Reason(
        policy="core.switches", code="source_killed", effect="flag", message=message, switch=switch
    )


def record(journal: Journal, case: Case, ruling: Ruling, hold_back: bool = False) -> Check:
    settlement = _settle(journal, case, ruling.reasons)
    if hold_back and decide(settlement.reasons) == "allow":
        settlement = Settlement([_HELD_BACK])
    decision = decide(settlement.reasons)
    reasons = [storable_reason(reason, case.masker(decision)) for reason in settlement.reasons]
    opened = None
    if decision == "escalate" and not settlement.waiting:
        opened = _new_approval(journal, case, reasons)
    approval = opened or settlement.waiting or next(reversed(settlement.used), None)

    check = _check(journal, case, reasons, approval, ruling.original)
    _write(
        journal,
        case,
        check,
        charges=_charges(journal, case, check),
        overruns=ruling.overruns,
        names_call=case.call_id is not None and decision == "allow",
        remembered=ruling.remembered if decision == "allow" else None,
    )
    for ended in settlement.used:
        journal.record(ApprovalEnded(approval_id=ended.id, status="used"))
    for ended in settlement.withdrawn:
        journal.record(ApprovalEnded(approval_id=ended.id, status="withdrawn"))
    if opened:
        journal.record(ApprovalRequested(approval=opened))
    tripwires.note_check(journal, case.context.manifest.tripwires, check)
    return check


def turn_away(journal: Journal, case: Case, reasons: Sequence[Reason]) -> Check:
    """Record a denial that leaves no other mark: no counter moves, and no `callId` is taken."""
    check = _check(journal, case, list(reasons))
    _write(journal, case, check)
    return check


def storable_reason(reason: Reason, masker: Masker) -> Reason:
    """Rego sees what the model really sent, so whatever it says may repeat a credential."""
    message = clip(masker.text(reason.message), _LONGEST_MESSAGE)
    return reason.model_copy(update={"message": message})


def _settle(journal: Journal, case: Case, reasons: Sequence[Reason]) -> Settlement:
    earlier = [approval for approval in journal.approvals() if approval.action == case.action]
    return approvals.settle(reasons, earlier, case.definition if earlier else "", journal.now)


def _check(
    journal: Journal,
    case: Case,
    reasons: list[Reason],
    approval: Approval | None = None,
    original: Original | None = None,
) -> Check:
    return Check(
        boundary=case.boundary,
        subject=case.subject,
        decision=decide(reasons),
        reasons=reasons,
        approval=approval.ref if approval else None,
        original=original,
        **case.check_fields(journal, decide(reasons)),
    )


def _charges(journal: Journal, case: Case, check: Check) -> list[Charge]:
    spent: dict[Decision, dict[str, Decimal]] = {"allow": dict(case.amounts)}
    if not check.has(HELD_BACK):
        spent["deny"] = {"denials": Decimal(1)}
    return charges_for(spent.get(check.decision, {}), case.context.manifest.budgets, journal.now)


def _write(journal: Journal, case: Case, check: Check, **effects: Any) -> None:
    journal.record(
        ProposalChecked(
            step=journal.run.steps + 1,
            policy_version=case.context.policy.version,
            proposal=case.stored(check.decision),
            check=check,
            derived=case.derived(journal),
            **effects,
        )
    )


def _new_approval(journal: Journal, case: Case, reasons: list[Reason]) -> Approval:
    run = journal.run
    return Approval(
        id=f"apr_{journal.new_id()}",
        tenant_id=run.tenant_id,
        run_id=run.run_id,
        agent=run.agent,
        user_or_event=run.user,
        goal=run.setting.goal,
        delegators=run.delegation.delegators if run.delegation else None,
        root_goal=run.delegation.root_goal if run.delegation else None,
        boundary=case.boundary,
        subject=case.subject,
        description=case.description,
        proposal=case.stored("escalate"),
        reasons=reasons,
        role=approvals.next_role(reasons) or "",
        action=case.action,
        definition=case.definition,
        requested_at=journal.now,
        expires_at=journal.now + case.approval_time,
    )
