"""What every service stands on."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from control_plane.checkpoints.claims import Entail
from control_plane.checkpoints.context import FindEntities
from control_plane.core.digests import Digester
from control_plane.core.journal import Journal
from control_plane.core.keys import Key
from control_plane.core.ledger import Ledger
from control_plane.core.limits import Limits
from control_plane.core.state import RunKey
from control_plane.facts.masking import Masker
from trace_store.store import Store

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Models:
    """The optional language models that this process has loaded."""

    entail: Entail | None = None
    find_entities: FindEntities | None = None


@dataclass(frozen=True)
class Backend:
    store: Store
    digest: Digester
    limits: Limits
    now: Clock
    models: Models = Models()

    def mask(self, text: str) -> str:
        return Masker(self.digest.fingerprint).text(text)

    def act_by(self, caller: Key, reason: str = "") -> dict[str, Any]:
        """The fields that every admin act shares: who, and why."""
        return {"by": caller.name, "key_id": caller.id, "reason": self.mask(reason)}

    def journal(self, ledger: Ledger, run: RunKey) -> Journal:
        return Journal(ledger, run, self.now(), new_id)
