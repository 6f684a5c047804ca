"""The record of a memory write."""

from datetime import datetime

from control_plane.domain.decisions import Classification, Decision
from control_plane.domain.paging import Paging
from control_plane.domain.text import Name


class MemoryFilter(Paging):
    owner: Name | None = None


class MemoryRecord(Classification):
    tenant_id: str
    run_id: str
    at: datetime
    decision: Decision
    content: str
