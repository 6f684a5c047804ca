"""What every service stands on."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from control_plane.detect.sensitive.masking import Masker
from control_plane.domain.digests import Digester
from control_plane.domain.journal import Journal
from control_plane.domain.keys import Key
from control_plane.domain.ledger import Ledger
from control_plane.domain.limits import Limits
from control_plane.domain.state import RunKey
from control_plane.proposals.answer_claims import Entail
from control_plane.proposals.context import FindEntities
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
