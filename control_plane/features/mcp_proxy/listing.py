"""The four lists that a server has, each read to its end."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from mcp import Client, MCPError, types
from mcp.shared.subscriptions import (
    PromptsListChanged,
    ResourcesListChanged,
    ServerEvent,
    ToolsListChanged,
)
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from control_plane.domain.text import clip

T = TypeVar("T", types.Tool, types.Prompt, types.Resource, types.ResourceTemplate)

_MOST_PAGES = 1000

log = logging.getLogger("esclusa")


@dataclass(frozen=True)
class Listing(Generic[T]):
    field: str
    capability: str
    page: Callable[..., Awaitable[types.PaginatedResult]]
    change: ServerEvent

    @property
    def noun(self) -> str:
        return self.field.replace("_", " ")

    async def read(self, client: Client) -> list[T]:
        if getattr(client.server_capabilities, self.capability) is None:
            return []
        try:
            return await self._pages(client)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND:
                return []
            raise

    async def _pages(self, client: Client) -> list[T]:
        """An empty cursor is a cursor. A server that meant "no more" repeats a page, or refuses."""
        pages: list[list[T]] = []
        cursor = None
        while len(pages) < _MOST_PAGES:
            try:
                page = await self.page(client, cursor=cursor)
            except MCPError as error:
                if cursor == "" and error.code == types.INVALID_PARAMS:
                    break
                raise
            items = getattr(page, self.field)
            if cursor == "" and items in (pages[0], pages[-1]):
                break
            pages.append(items)
            if (cursor := page.next_cursor) is None:
                break
        else:
            raise ValueError(f"its list goes on past {_MOST_PAGES} pages")
        return [item for items in pages for item in items]


TOOLS = Listing[types.Tool]("tools", "tools", Client.list_tools, ToolsListChanged())
PROMPTS = Listing[types.Prompt]("prompts", "prompts", Client.list_prompts, PromptsListChanged())
RESOURCES = Listing[types.Resource](
    "resources", "resources", Client.list_resources, ResourcesListChanged()
)
TEMPLATES = Listing[types.ResourceTemplate](
    "resource_templates", "resources", Client.list_resource_templates, ResourcesListChanged()
)


async def skip_malformed_tools(message: Any, send: Any) -> dict[str, Any]:
    """A middleware for the SDK's client, which refuses a whole page for one malformed tool."""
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
            log.warning("Skipped %s, which breaks the protocol: %r", clip(repr(name)), clip(fault))
        else:
            kept.append(tool)
    return page | {"tools": kept}
