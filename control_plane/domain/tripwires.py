"""Tripwires: conditions, declared before the incident, that set a kill switch by themselves.

A tripwire counts within one tenant, and the switch that it sets holds for that tenant alone.
"""

from collections.abc import Iterator, Mapping

from control_plane.domain.decisions import HELD_BACK, Check
from control_plane.domain.events import SwitchLifted, SwitchSet, SwitchTried
from control_plane.domain.globs import matches
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import Tripwire
from control_plane.domain.state import Call, RunKey
from control_plane.domain.step import ResultStatus
from control_plane.domain.switches import CallRef, Switch, SwitchKey, Trip
from control_plane.domain.times import format_duration

Tripwires = Mapping[str, Tripwire]

# These denials are not the agent's doing. Counting them would let one incident start another.
_BLAMELESS = ("kill_switch", "policy_error", "run_closed", HELD_BACK)


def on_tool(wires: Tripwires, tenant_id: str, tool: str) -> Iterator[SwitchKey]:
    for name, wire in wires.items():
        if wire.when == "toolFails" and matches(wire.match, tool):
            yield SwitchKey(tenant_id, "tool", tool, name)


def on_denials(wires: Tripwires, run: RunKey, agent: str) -> Iterator[SwitchKey]:
    for name, wire in wires.items():
        if wire.when == "runDenied" and matches(wire.match, agent):
            yield SwitchKey(run.tenant_id, "run", run.run_id, name)
        if wire.when == "agentDenied" and matches(wire.match, agent):
            yield SwitchKey(run.tenant_id, "agent", agent, name)


def note_check(journal: Journal, wires: Tripwires, check: Check) -> None:
    if check.decision == "deny" and not check.has(*_BLAMELESS):
        for key in on_denials(wires, journal.key, journal.run.agent):
            _strike(journal, key, wires[key.tripwire], "denials")
    if check.decision == "allow" and check.call_id:
        for switch in journal.switches.covering("tool", check.subject):
            _start_trial(journal, switch, wires, check.call_id)


def note_result(journal: Journal, wires: Tripwires, call: Call, status: ResultStatus) -> None:
    """`call` is as it stood before this result."""
    reported = CallRef(run_id=call.run_id, call_id=call.call_id)
    for switch in journal.switches.covering("tool", call.name):
        if status == "success" and switch.tripped and switch.tripped.trial == reported:
            reason = "The trial call succeeded."
            journal.record(SwitchLifted(by=switch.set_by, reason=reason, switch=switch))
    for key in on_tool(wires, call.tenant_id, call.name):
        if status == "success":
            journal.ledger.strikes.pop(key, None)
        elif call.result == "pending":  # a time-out that later proves a failure counts once
            _strike(journal, key, wires[key.tripwire], "failures in a row")


def _strike(journal: Journal, key: SwitchKey, wire: Tripwire, what: str) -> None:
    ledger, now = journal.ledger, journal.now
    if key in ledger.switches and ledger.switches[key].in_force(now):
        return
    strikes = (*(at for at in ledger.strikes.pop(key, ()) if at > now - wire.within), now)
    if len(strikes) < wire.count:
        ledger.strikes[key] = strikes
        return
    later = now + wire.expires_in if wire.expires_in else None
    is_breaker = key.kind == "tool"
    trip = Trip(
        tripwire=key.tripwire,
        run_id=journal.key.run_id,
        next_trial_at=later if is_breaker else None,
    )
    switch = Switch(
        kind=key.kind,
        name=key.name,
        tenant_id=key.tenant_id,
        reason=f"{wire.count} {what} within {format_duration(wire.within)}.",
        set_by=f"tripwire:{key.tripwire}",
        set_at=now,
        expires_at=None if is_breaker else later,
        tripped=trip,
    )
    journal.record(SwitchSet(by=switch.set_by, reason=switch.reason, switch=switch))


def _start_trial(journal: Journal, switch: Switch, wires: Tripwires, call_id: str) -> None:
    """Shut the gate again behind the trial call. Only its success opens it for good."""
    trip = switch.tripped
    if trip is None:
        return
    wire = wires.get(trip.tripwire)
    if wire is None or wire.expires_in is None:
        reason = "Its time was up, and the policy no longer asks for a trial call."
        journal.record(SwitchLifted(by=switch.set_by, reason=reason, switch=switch))
        return
    trial = CallRef(run_id=journal.key.run_id, call_id=call_id)
    trip = trip.model_copy(update={"trial": trial, "next_trial_at": journal.now + wire.expires_in})
    tried = switch.model_copy(update={"tripped": trip})
    journal.record(SwitchTried(by=switch.set_by, reason="A trial call went through.", switch=tried))
