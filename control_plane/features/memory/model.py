"""The record of a memory write."""

from datetime import datetime

from control_plane.domain.decisions import Classification, Decision
from control_plane.domain.model import Json, Maybe, Written
from control_plane.domain.paging import Paging
from control_plane.domain.text import ERASED, Name, Text, Why
from control_plane.domain.words import compact


class MemoryFilter(Paging):
    owner: Name | None = None
    kind: Name | None = None
    key: Name | None = None
    """A memory and the ones that it corrected."""

    def holds(self, record: "MemoryRecord") -> bool:
        return self.kind in (None, record.kind) and self.key in (None, record.key)


class Correction(Written):
    content: Text
    data: Json = None
    consent: bool = False
    reason: Why


class MemoryRecord(Classification):
    tenant_id: str
    run_id: str
    at: datetime
    decision: Decision
    content: str
    key: Maybe[str] = None
    data: Maybe[Json] = None
    trusted: Maybe[bool] = None
    """For a kept memory: it rested only on the user and on trusted content."""
    superseded: Maybe[bool] = None
    """A newer one has its key."""

    def standing(self, now: datetime) -> str:
        """`kept` alone can be recalled. What is `recorded` is stored by the runtime, if at all."""
        if self.content == ERASED:
            return "deleted"
        if self.decision != "allow":
            return "denied" if self.decision == "deny" else "held"
        if self.superseded:
            return "superseded"
        if self.expires_at <= now:
            return "expired"
        return "recorded" if self.trusted is None else "kept"

    def as_text(self) -> str:
        """What a search looks at."""
        return f"{self.content} {self.key or ''} {'' if self.data is None else compact(self.data)}"
