"""API keys."""

from typing import Annotated

from fastapi import APIRouter, Path, Request

from control_plane.domain.keys import Key
from control_plane.domain.paging import Page
from control_plane.features.keys.model import IssuedKey, NewKey
from control_plane.features.keys.service import Keys
from control_plane.web import bodies
from control_plane.web.access import Because, Caller, InPath, Services

router = APIRouter(prefix="/admin", tags=["Admin"])


_AGENT_KEY = {"name": "support-bot", "role": "agent", "tenantId": "acme", "agent": "support"}


@router.post("/keys", status_code=201, openapi_extra=bodies.documented(NewKey, agent=_AGENT_KEY))
async def create_key(request: Request, gateway: Services, caller: Caller) -> IssuedKey:
    """The secret is in this answer and nowhere else. A pinned key passes its pins on."""
    caller.require()
    return await gateway[Keys].create(caller, (await bodies.read(request, NewKey)).value)


@router.get("/keys")
async def list_keys(gateway: Services, caller: Caller) -> Page[Key]:
    """Revoked ones too, and no secrets."""
    return Page[Key](items=await gateway[Keys].list(caller))


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(
    gateway: Services,
    caller: Caller,
    key_id: Annotated[InPath, Path(alias="id")],
    reason: Because = "",
) -> None:
    """It stops working on every replica at once."""
    await gateway[Keys].revoke(caller, key_id, reason)
