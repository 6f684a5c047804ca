"""OPA's bundle protocol."""

import re
from typing import Annotated

from fastapi import APIRouter, Header, Response

from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Policies"])

# OPA keeps long polling only while the answers have this type.
_MEDIA_TYPE = "application/vnd.openpolicyagent.bundles"
_WAIT = re.compile(r"\bwait=([0-9]+)")
_LONGEST_WAIT = 5  # a gateway that is stopping waits for its open requests


@router.get(
    "/admin/bundle",
    response_class=Response,
    responses={200: {"content": {_MEDIA_TYPE: {}}}, 304: {"description": "It has not changed."}},
)
async def get_bundle(
    gateway: Services,
    caller: Caller,
    if_none_match: Annotated[str, Header()] = "",
    prefer: Annotated[str, Header(description="`wait=SECONDS` waits for a change.")] = "",
) -> Response:
    """The active version as an OPA bundle."""
    held = if_none_match.removeprefix("W/").strip('"')
    wait = min(float(asked[1]), _LONGEST_WAIT) if (asked := _WAIT.search(prefer)) else 0
    archive = await gateway.bundles.active(caller, held, wait)
    headers = {"ETag": f'"{archive.digest}"', "Cache-Control": "no-store"}
    if archive.digest == held:
        return Response(None, 304, headers, _MEDIA_TYPE)
    return Response(archive.content, 200, headers, _MEDIA_TYPE)
