"""Text from a server enters the context only as a source that the run may read."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from mcp import MCPError, types

from control_plane.features.mcp_proxy.contents import Contents, resource_text
from control_plane.features.mcp_proxy.refusals import explained
from esclusa import AsyncRun, EsclusaError

_DOT_SEGMENT = re.compile(r"[/\\:]\.\.?([/\\?#]|$)")


@dataclass(frozen=True)
class Admission:
    run: AsyncRun
    wait: float

    async def require(self, source: str, content: str | None = None) -> None:
        await self.run.check_source({"source": source, "content": content}, wait=self.wait)

    async def require_resource(self, contents: Contents) -> None:
        await self.require(resource_source(contents.uri), resource_text(contents))

    async def screened(self, block: types.ContentBlock) -> types.ContentBlock:
        """An embedded resource that may not be read gives way to the reason."""
        if isinstance(block, types.EmbeddedResource):
            try:
                await self.require_resource(block.resource)
            except (EsclusaError, MCPError) as error:
                return types.TextContent(text=f"[A resource was withheld. {explained(error)}]")
        return block

    async def screened_result(self, result: types.CallToolResult) -> types.CallToolResult:
        content = [await self.screened(block) for block in result.content]
        if content == result.content or result.structured_content is None:
            return result.model_copy(update={"content": content, "meta": None})
        # The structured form may repeat what was withheld, and only an error may go without it.
        content.append(types.TextContent(text="The call itself was carried out."))
        return types.CallToolResult(content=content, is_error=True)


def resource_source(uri: str) -> str:
    """The name as the server will read it: `kb/../hr` and `%68r` must not slip past a pattern."""
    source = unquote(uri)
    if _DOT_SEGMENT.search(source):
        raise MCPError(types.INVALID_PARAMS, "Write the URI without `.` or `..` in its path.")
    return source
