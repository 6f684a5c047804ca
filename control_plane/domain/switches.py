"""Kill switches, and what each one stops."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from control_plane.domain.globs import matches
from control_plane.domain.model import Maybe, Record

Kind = Literal["tool", "policy", "agent", "route", "source", "model", "prompt", "tenant", "run"]
Mode = Literal["block", "bypass"]

EVERY_TENANT = ""


class SwitchKey(NamedTuple):
    tenant_id: str
    kind: Kind
    name: str
    tripwire: str = ""
    """Keeps a tripped switch apart from an operator's, so that neither can undo the other."""


class CallRef(Record):
    run_id: str
    call_id: str


class Trip(Record):
    """What set a switch off by itself."""

    tripwire: str
    run_id: str
    """The run that took the count to its limit."""
    next_trial_at: Maybe[datetime] = None
    """From then on, one call is let through to see whether the tool has recovered."""
    trial: Maybe[CallRef] = None


class Switch(Record):
    kind: Kind
    name: str
    tenant_id: Maybe[str] = None
    """Absent when it holds for every tenant."""
    mode: Maybe[Mode] = None
    reason: str
    set_by: str
    set_at: datetime
    expires_at: Maybe[datetime] = None
    tripped: Maybe[Trip] = None

    @property
    def key(self) -> SwitchKey:
        tripwire = self.tripped.tripwire if self.tripped else ""
        return SwitchKey(self.tenant_id or EVERY_TENANT, self.kind, self.name, tripwire)

    @property
    def origin(self) -> str:
        """What tells it from the other switches of its name."""
        return f"tripwire:{self.tripped.tripwire}" if self.tripped else "operator"

    def in_force(self, now: datetime) -> bool:
        return self.expires_at is None or now < self.expires_at

    def awaits_trial(self, now: datetime) -> bool:
        due = self.tripped.next_trial_at if self.tripped else None
        return due is not None and due <= now

    def covers(self, name: str) -> bool:
        # A tripwire copies a name that a caller chose, so a `*` in it is no pattern.
        return name == self.name if self.tripped else matches(self.name, name)


class Switchboard:
    """The switches that hold for one tenant at one moment."""

    def __init__(self, switches: Iterable[Switch], tenant_id: str, now: datetime) -> None:
        self._now = now
        self._switches = [
            switch
            for switch in switches
            if switch.tenant_id in (None, tenant_id) and switch.in_force(now)
        ]

    def __bool__(self) -> bool:
        return bool(self._switches)

    def covering(self, kind: Kind, *names: str | None) -> list[Switch]:
        return [
            switch
            for switch in self._switches
            if switch.kind == kind and any(switch.covers(name) for name in names if name)
        ]

    def stopping(self, kind: Kind, *names: str | None) -> list[Switch]:
        return [
            switch
            for switch in self.covering(kind, *names)
            if switch.mode != "bypass" and not switch.awaits_trial(self._now)
        ]

    def bypassing(self, policy: str) -> Switch | None:
        for switch in self._switches:
            if switch.mode == "bypass" and switch.covers(policy):
                return switch
        return None
