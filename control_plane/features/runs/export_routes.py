"""`GET /export`."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from control_plane.authentication import Authenticator
from control_plane.features.runs.model import RunFilter
from control_plane.features.runs.service import Runs
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])


_JSON_LINES = "application/jsonl"


@router.get(
    "/export", response_class=StreamingResponse, responses={200: {"content": {_JSON_LINES: {}}}}
)
async def export_runs(
    gateway: Services, caller: Caller, wanted: Annotated[RunFilter, Query()]
) -> StreamingResponse:
    """The trace of every run that matches, one a line. `limit` is only the size of each read."""
    caller.require("auditor")
    first = await gateway[Runs].traces(caller, wanted)

    async def lines() -> AsyncIterator[str]:
        page = first
        while True:
            yield "".join(f"{trace.model_dump_json()}\n" for trace in page.items)
            if page.next_cursor is None:
                return
            await gateway[Authenticator].require_valid(caller)
            page = await gateway[Runs].traces(caller, wanted.following(page.next_cursor))

    return StreamingResponse(lines(), media_type=_JSON_LINES)
