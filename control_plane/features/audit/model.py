"""The audit log: who changed what, and why."""

from datetime import datetime

from control_plane.domain.model import JsonObject, Maybe, Record
from control_plane.domain.paging import Paging
from control_plane.domain.text import Name
from control_plane.domain.times import Instant


class AuditEntry(Record):
    at: datetime
    type: str
    by: str
    key_id: Maybe[str] = None
    reason: str
    tenant_id: Maybe[str] = None
    """Absent for an act on the whole gateway."""
    run_id: Maybe[str] = None
    what: JsonObject
    """The switch, key, version, approval or memory write that was acted on."""


class AuditFilter(Paging):
    type: Name | None = None
    """Such as `switch.set`."""
    by: Name | None = None
    """The name of the key that acted."""
    since: Instant | None = None
    until: Instant | None = None
