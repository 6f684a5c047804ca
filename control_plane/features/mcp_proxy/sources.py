"""Resources and prompts. Both bring text into the context, so both are sources."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import unquote

from mcp import Client, MCPError, types

from control_plane.features.mcp_proxy.contents import resource_text, text_of
from control_plane.features.mcp_proxy.refusals import as_protocol_errors
from control_plane.features.mcp_proxy.runs import Context, Runs
from control_plane.features.mcp_proxy.upstream import Upstream

T = TypeVar("T")

_DOT_SEGMENT = re.compile(r"[/\\:]\.\.?([/\\?#]|$)")


@dataclass(frozen=True)
class Sources:
    upstream: Upstream
    runs: Runs
    wait: float

    async def list_resources(self, context: Context, _: object) -> types.ListResourcesResult:
        with as_protocol_errors():
            pages = await self.upstream.pages(Client.list_resources)
            offered = [resource for page in pages for resource in page.resources]
            listed = await self._readable(context, offered, lambda each: unquote(each.uri))
        return types.ListResourcesResult(resources=listed)

    async def list_templates(
        self, context: Context, _: object
    ) -> types.ListResourceTemplatesResult:
        with as_protocol_errors():
            pages = await self.upstream.pages(Client.list_resource_templates)
            offered = [template for page in pages for template in page.resource_templates]
            listed = await self._readable(context, offered, lambda each: unquote(each.uri_template))
        return types.ListResourceTemplatesResult(resource_templates=listed)

    async def list_prompts(self, context: Context, _: object) -> types.ListPromptsResult:
        with as_protocol_errors():
            pages = await self.upstream.pages(Client.list_prompts)
            offered = [prompt for page in pages for prompt in page.prompts]
            listed = await self._readable(context, offered, lambda each: _prompt_source(each.name))
        return types.ListPromptsResult(prompts=listed)

    async def read_resource(
        self, context: Context, wanted: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        with as_protocol_errors():
            await self._admit(context, _resource_source(wanted.uri))
            async with self.upstream.asking() as client:
                contents = (await client.read_resource(wanted.uri)).contents
            # A server may answer with other resources than the one that was asked for.
            for each in contents:
                await self._admit(context, _resource_source(each.uri), resource_text(each))
        return types.ReadResourceResult(contents=contents)

    async def get_prompt(
        self, context: Context, wanted: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        source = _prompt_source(wanted.name)
        with as_protocol_errors():
            await self._admit(context, source)
            async with self.upstream.asking() as client:
                messages = (await client.get_prompt(wanted.name, wanted.arguments)).messages
            await self._admit(context, source, text_of(message.content for message in messages))
        return types.GetPromptResult(messages=messages)

    async def _admit(self, context: Context, source: str, content: str | None = None) -> None:
        run = self.runs.of(context)
        await run.check_source({"source": source, "content": content}, wait=self.wait)

    async def _readable(
        self, context: Context, offered: Sequence[T], source_of: Callable[[T], str]
    ) -> list[T]:
        """MCP does not say whose a resource is, so only a shared one can be read."""
        granted = await self.runs.of(context).sources([source_of(each) for each in offered])
        shared = {source.name for source in granted if source.shared}
        return [each for each in offered if source_of(each) in shared]


def _resource_source(uri: str) -> str:
    """The name as the server will read it: `kb/../hr` and `%68r` must not slip past a pattern."""
    source = unquote(uri)
    if _DOT_SEGMENT.search(source):
        raise MCPError(types.INVALID_PARAMS, "Write the URI without `.` or `..` in its path.")
    return source


def _prompt_source(name: str) -> str:
    return f"prompt:{name}"
