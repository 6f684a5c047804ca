"""`GET /events`, as pages or as a stream."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.sse import EventSourceResponse, format_sse_event

from control_plane.authentication import Authenticator
from control_plane.domain.errors import Refusal
from control_plane.domain.keys import Key
from control_plane.features.feed.model import FeedFilter, FeedPage
from control_plane.features.feed.service import Feed
from control_plane.gateway import Gateway
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])

_POLL_SECONDS = 0.25
_KEEP_ALIVE_SECONDS = 15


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
        return await gateway[Feed].page(caller, wanted)
    wanted = wanted.following(request.headers.get("last-event-id") or wanted.cursor)
    first = await gateway[Feed].page(caller, wanted)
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
            page = await gateway[Feed].page(caller, wanted.following(page.next_cursor))
            await gateway[Authenticator].require_valid(caller)
        except Refusal:
            return
