"""`GET /admin/audit`."""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.domain.paging import Page
from control_plane.features.audit.model import AuditEntry, AuditFilter
from control_plane.features.audit.service import Audit
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])


@router.get("/admin/audit")
async def list_audit(
    gateway: Services, caller: Caller, wanted: Annotated[AuditFilter, Query()]
) -> Page[AuditEntry]:
    """Who changed what, and why. Newest first."""
    return await gateway[Audit].list(caller, wanted)
