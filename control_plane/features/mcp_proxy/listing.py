"""The SDK refuses a whole page of tools if one is malformed, so those are taken out first."""

import logging
from typing import Any

from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from control_plane.domain.text import clip

_log = logging.getLogger(__name__)


async def skip_malformed_tools(message: Any, send: Any) -> dict[str, Any]:
    """A middleware for the SDK's client."""
    page: dict[str, Any] = await send(message)
    if message.method != "tools/list" or not isinstance(page.get("tools"), list):
        return page
    kept = []
    for tool in page["tools"]:
        try:
            alone = page | {"tools": [tool]}
            validate_server_result(message.method, message.context.protocol_version, alone)
        except ValidationError as refusal:
            error = refusal.errors()[0]
            if error["loc"][:1] != ("tools",):
                raise
            name = tool.get("name") if isinstance(tool, dict) else tool
            fault = f"{'.'.join(map(str, error['loc'][2:])) or 'tool'}: {error['msg']}"
            _log.warning("Skipped %s, which breaks the protocol: %r", clip(repr(name)), clip(fault))
        else:
            kept.append(tool)
    return page | {"tools": kept}
