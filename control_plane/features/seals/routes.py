"""Listing seals, and making one now."""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.domain.paging import Page, Paging
from control_plane.domain.seals import Seal
from control_plane.features.seals.service import Seals
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])


@router.get("/admin/seals")
async def list_seals(
    gateway: Services, caller: Caller, paging: Annotated[Paging, Query()]
) -> Page[Seal]:
    """Oldest first. Keep a copy where the database's administrators cannot reach it."""
    return await gateway[Seals].list(caller, paging)


@router.post("/admin/seals", status_code=204)
async def seal_now(gateway: Services, caller: Caller) -> None:
    """Seal all that has been committed, without waiting for the next minute."""
    await gateway[Seals].seal_now(caller)
