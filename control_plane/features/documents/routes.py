"""Documents."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from control_plane.domain.paging import Page
from control_plane.features.documents.model import (
    Document,
    DocumentFilter,
    NewDocument,
    StoredDocument,
    WholeDocument,
)
from control_plane.features.documents.service import Documents
from control_plane.web import bodies
from control_plane.web.access import Because, Caller, InPath, Services, TenantId

router = APIRouter(prefix="/documents", tags=["Search"])


@router.put(
    "/{source:path}",
    openapi_extra=bodies.documented(
        NewDocument, policy={"content": "Returns are free for 30 days.", "tenantId": "acme"}
    ),
)
async def put_document(
    request: Request, gateway: Services, caller: Caller, source: InPath, tenant_id: TenantId = None
) -> StoredDocument:
    """Store or replace a document of a declared source. `source` may hold slashes."""
    caller.require()
    new = await bodies.read_for_tenant(request, NewDocument, tenant_id)
    return await gateway[Documents].put(caller, source, new)


@router.get("")
async def list_documents(
    gateway: Services, caller: Caller, wanted: Annotated[DocumentFilter, Query()]
) -> Page[Document]:
    """By tenant and source, the shared ones first."""
    return await gateway[Documents].list(caller, wanted)


@router.get("/{source:path}")
async def get_document(
    gateway: Services, caller: Caller, source: InPath, tenant_id: TenantId = None
) -> WholeDocument:
    """The tenant's own, or else the shared one."""
    return await gateway[Documents].get(caller, source, tenant_id)


@router.delete("/{source:path}", status_code=204)
async def remove_document(
    gateway: Services,
    caller: Caller,
    source: InPath,
    tenant_id: TenantId = None,
    reason: Because = "",
) -> None:
    """No later search finds it. Runs keep the passages that they were shown."""
    await gateway[Documents].remove(caller, source, tenant_id, reason)
