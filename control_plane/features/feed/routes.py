"""Looking across runs, following the log, and proving it."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse, format_sse_event

from control_plane.domain.errors import Refusal
from control_plane.domain.keys import Key
from control_plane.domain.paging import AuditFilter, FeedFilter, Page, Paging, Period, RunFilter
from control_plane.features.audit.model import AuditEntry
from control_plane.features.feed.service import FeedPage
from control_plane.features.seals.model import Seal
from control_plane.features.stats.model import Stats
from control_plane.old_gateway import Gateway
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])

_POLL_SECONDS = 0.25
_KEEP_ALIVE_SECONDS = 15
_JSON_LINES = "application/jsonl"


@router.get("/stats")
async def get_stats(gateway: Services, caller: Caller, period: Annotated[Period, Query()]) -> Stats:
    """Decisions over time, denials, tool health, cost per run and approval waits."""
    return await gateway.review.stats(caller, period)


@router.get("/admin/audit")
async def list_audit(
    gateway: Services, caller: Caller, wanted: Annotated[AuditFilter, Query()]
) -> Page[AuditEntry]:
    """Who changed what, and why. Newest first."""
    return await gateway.review.audit(caller, wanted)


@router.get(
    "/export", response_class=StreamingResponse, responses={200: {"content": {_JSON_LINES: {}}}}
)
async def export_runs(
    gateway: Services, caller: Caller, wanted: Annotated[RunFilter, Query()]
) -> StreamingResponse:
    """The trace of every run that matches, one a line. `limit` is only the size of each read."""
    caller.require("auditor")
    first = await gateway.runs.traces(caller, wanted)

    async def lines() -> AsyncIterator[str]:
        page = first
        while True:
            yield "".join(f"{trace.model_dump_json()}\n" for trace in page.items)
            if page.next_cursor is None:
                return
            await gateway.keys.require_valid(caller)
            page = await gateway.runs.traces(caller, wanted.following(page.next_cursor))

    return StreamingResponse(lines(), media_type=_JSON_LINES)


@router.get(
    "/events", response_model=FeedPage, responses={200: {"content": {"text/event-stream": {}}}}
)
async def follow_events(
    request: Request, gateway: Services, caller: Caller, wanted: Annotated[FeedFilter, Query()]
) -> FeedPage | Response:
    """Every event in the order of commits, from the start, from a `cursor`, or from `cursor=now`.

    With `Accept: text/event-stream` it stays open, and resumes from `Last-Event-ID`.
    """
    if "text/event-stream" not in request.headers.get("accept", ""):
        return await gateway.feed.page(caller, wanted)
    wanted = wanted.following(request.headers.get("last-event-id") or wanted.cursor)
    first = await gateway.feed.page(caller, wanted)
    stream = _stream(gateway, caller, wanted, first)
    return EventSourceResponse(stream, headers={"Cache-Control": "no-cache"})


async def _stream(
    gateway: Gateway, caller: Key, wanted: FeedFilter, page: FeedPage
) -> AsyncIterator[bytes]:
    """Ends if the key is revoked or the store fails. The client's reconnection learns why."""
    spoke_at = -float("inf")
    while True:
        for event in page.items:
            yield format_sse_event(data_str=event.model_dump_json(), id=event.cursor)
        if time.monotonic() - spoke_at > _KEEP_ALIVE_SECONDS:
            yield format_sse_event(id=page.next_cursor)
            spoke_at = time.monotonic()
        if page.caught_up:
            await asyncio.sleep(_POLL_SECONDS)
        try:
            page = await gateway.feed.page(caller, wanted.following(page.next_cursor))
            await gateway.keys.require_valid(caller)
        except Refusal:
            return


@router.get("/admin/seals")
async def list_seals(
    gateway: Services, caller: Caller, paging: Annotated[Paging, Query()]
) -> Page[Seal]:
    """Oldest first. Keep a copy where the database's administrators cannot reach it."""
    return await gateway.seals.list(caller, paging)


@router.post("/admin/seals", status_code=204)
async def seal_now(gateway: Services, caller: Caller) -> None:
    """Seal all that has been committed, without waiting for the next minute."""
    await gateway.seals.seal_now(caller)
