"""The audit log: who changed what, and why."""

from datetime import datetime

from control_plane.domain.model import JsonObject, Maybe, Record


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
