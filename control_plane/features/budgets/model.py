"""How much of a budget is used."""

from datetime import datetime

from control_plane.domain.manifest import Scope
from control_plane.domain.model import Maybe, Number, Record
from control_plane.domain.times import Duration


class BudgetUse(Record):
    counter: str
    per: Scope
    window: Maybe[Duration] = None
    tenant_id: Maybe[str] = None
    holder: Maybe[str] = None
    """The user, agent or tenant that has spent. Absent while nobody has."""
    limit: Number
    used: Number
    left: Number
    resets_at: Maybe[datetime] = None
