"""`POST /search`."""

from fastapi import APIRouter, Request

from control_plane.features.search.model import Findings, Search
from control_plane.features.search.service import Searches
from control_plane.web import bodies
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Search"])

_RUN = {"runId": "ticket-7", "tenantId": "acme", "agent": "support", "userOrEvent": "user:42"}


@router.post(
    "/search",
    openapi_extra=bodies.documented(Search, question=_RUN | {"query": "Are returns free?"}),
)
async def search(request: Request, gateway: Services, caller: Caller) -> Findings:
    """Find passages among what the run may read, and admit them as one step of it."""
    caller.require("agent")
    wanted = (await bodies.read(request, Search)).value
    return await gateway[Searches].search(caller, wanted, request.headers.get("traceparent"))
