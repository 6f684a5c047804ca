"""What every feature stands on."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar

from control_plane.adapters.telemetry.reporter import Reporter
from control_plane.detect.sensitive.masking import Masker
from control_plane.domain.digests import Digester
from control_plane.domain.journal import Journal
from control_plane.domain.keys import Key
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import RunKey
from control_plane.policy.active import ActivePolicy
from control_plane.policy.engine import Engines
from control_plane.proposals.context import Models
from control_plane.scheduling.pool import Pool
from control_plane.settings import Settings
from trace_store.run_filter import Moment
from trace_store.store import Store

S = TypeVar("S")
Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True, eq=False)
class Gateway:
    settings: Settings
    store: Store
    digest: Digester
    now: Clock
    engines: Engines
    """For checks and rehearsals. Live decisions go through `policy`, whose engine may be remote."""
    policy: ActivePolicy
    reporter: Reporter
    models: Callable[[], Models]
    """Loads them the first time. Only the pool's processes run them."""
    pool: Pool["Gateway"]
    _services: dict[object, Any] = field(default_factory=dict)

    def __getitem__(self, service: Callable[["Gateway"], S]) -> S:
        """The one instance of a service, made when it is first needed."""
        if service not in self._services:
            self._services[service] = service(self)
        made: S = self._services[service]
        return made

    def moment(self) -> Moment:
        now = self.now()
        return Moment(now, idle_since=now - self.settings.idle_time)

    def mask(self, text: str) -> str:
        return Masker(self.digest.fingerprint).text(text)

    def act_by(self, caller: Key, reason: str = "") -> dict[str, Any]:
        """The fields that every admin act shares: who, and why."""
        return {"by": caller.name, "key_id": caller.id, "reason": self.mask(reason)}

    def journal(self, ledger: Ledger, run: RunKey) -> Journal:
        return Journal(ledger, run, self.now(), new_id)


class Service:
    """A feature's use cases. Every way in finds it as `gateway[TheService]`."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self._store = gateway, gateway.store
