"""Starting a run as another's child, and keeping it within what the runs above it have now."""

from control_plane.decide.identity import Identity
from control_plane.domain.decisions import Reason, denial
from control_plane.domain.delegation import DEEPEST, Delegation, Link, claim_on, invalid
from control_plane.domain.events import RunStarted, SeenBelow
from control_plane.domain.journal import Journal
from control_plane.domain.ledger import Ledger, Needs
from control_plane.domain.state import Call, Run, RunKey, Seen, Setting, seen_below
from control_plane.domain.switches import CallRef
from control_plane.domain.text import clip, some_of

_LONGEST_GOAL = 2000


class _Refused(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def add_needs(needs: Needs, ledger: Ledger, key: RunKey, named: CallRef | None) -> Run | None:
    """Returns the run whose family the step is in: its own, or else the parent that it names."""
    run = ledger.runs.get(key)
    if run is None and named:
        needs.parent_call = (named.run_id, named.call_id)
        run, call = _named(ledger, key, named)
        if run and call and call.delegates:
            needs.ancestors.append(run.run_id)
            needs.claims.append(claim_on(run.run_id, call.seq))
    if run:
        needs.ancestors += (link.run_id for link in run.above)
    if run and run.has_delegated:
        needs.counters += (seen_below(run.key, what) for what in Seen.model_fields)
    return run


def start_child(journal: Journal, identity: Identity, named: CallRef) -> RunStarted:
    """A run that is refused is started too, so that its denial is on record. It takes nothing."""
    try:
        return _child(journal, identity, named)
    except _Refused as refused:
        return identity.as_stated().model_copy(update={"disowned": refused.reason})


def roles_within(journal: Journal, roles: list[str]) -> list[str]:
    above = journal.ancestors
    return [role for role in roles if all(role in each.setting.roles for each in above)]


def role_faults(journal: Journal, stated: list[str]) -> list[Reason]:
    """Of a run whose roles have been narrowed to those of the runs above it."""
    run = journal.run
    gained = [role for role in stated if role not in run.setting.roles] if run.delegation else []
    return [_gains(gained)] if gained else []


def note_seen_below(journal: Journal) -> None:
    if (seen := journal.ledger.seen_by(journal.run)) != journal.run.seen:
        journal.record(SeenBelow(seen=seen))


def _named(ledger: Ledger, child: RunKey, named: CallRef) -> tuple[Run | None, Call | None]:
    key = RunKey(child.tenant_id, named.run_id)
    return ledger.runs.get(key), ledger.calls.get((*key, named.call_id))


def _child(journal: Journal, identity: Identity, named: CallRef) -> RunStarted:
    parent, call = _named(journal.ledger, journal.key, named)
    name = f"The call {clip(named.call_id)} of the run {named.run_id}"
    if parent is None:
        raise _Refused(invalid(f"This tenant has no run {named.run_id} to delegate to this one."))
    if call is None or call.allowed_at is None:
        raise _Refused(invalid(f"{name} was not allowed, so it delegates nothing."))
    if (mandate := call.delegates) is None:
        raise _Refused(invalid(f"{name} is to {call.name}, which does not delegate."))
    if not call.is_open:
        raise _Refused(invalid(f"{name} already has its final result. Delegate again."))
    if (agent := identity.caller.agent or identity.agent or mandate.agent) != mandate.agent:
        raise _Refused(invalid(f"{name} delegates to {mandate.agent}, not to {agent}."))
    claim = claim_on(parent.run_id, call.seq)
    if journal.ledger.claims.get((parent.tenant_id, claim)):
        raise _Refused(invalid(f"{name} already serves another run. Delegate again."))
    if len(parent.above) >= DEEPEST:
        raise _Refused(invalid(f"A chain of delegations is at most {DEEPEST} deep."))
    if identity.user is not None and identity.user_digest != parent.user_digest:
        message = "A delegated run acts for its parent's user. Leave userOrEvent out."
        raise _Refused(denial("identity", "identity_changed", message))
    setting = {"roles": parent.setting.roles, **identity.setting, "parent_run_id": parent.run_id}
    if gained := [role for role in setting["roles"] if role not in parent.setting.roles]:
        raise _Refused(_gains(gained))

    link = Link(run_id=parent.run_id, agent=parent.agent, call_id=call.call_id, mandate=mandate)
    above = parent.delegation
    return RunStarted(
        agent=agent,
        user=parent.user,
        user_digest=parent.user_digest,
        setting=Setting(**setting),
        delegation=Delegation(
            chain=[*parent.above, link],
            claim=claim,
            root_started_at=above.root_started_at if above else parent.started_at,
            root_goal=above.root_goal if above else clip(parent.setting.goal, _LONGEST_GOAL),
        ),
        seen=journal.ledger.seen_by(parent),
        secret_marks=parent.secret_marks,
    )


def _gains(roles: list[str]) -> Reason:
    message = f"A delegated run can have no role that a run above it lacks: {some_of(roles)}."
    return denial("delegation", "not_permitted", message)
