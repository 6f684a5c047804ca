"""Resources and prompts. Both bring text into the context, so both are sources."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from mcp import MCPError, types

from control_plane.domain.text import clip
from control_plane.features.mcp_proxy.admission import Admission, resource_source
from control_plane.features.mcp_proxy.contents import text_of
from control_plane.features.mcp_proxy.homes import Homes
from control_plane.features.mcp_proxy.listing import PROMPTS, RESOURCES, TEMPLATES, Listing, T
from control_plane.features.mcp_proxy.refusals import as_protocol_errors
from control_plane.features.mcp_proxy.roots import question_for, roots_of
from control_plane.features.mcp_proxy.runs import Context, Runs
from control_plane.features.mcp_proxy.upstreams import Upstreams


@dataclass(frozen=True)
class Sources:
    upstreams: Upstreams
    homes: Homes
    runs: Runs
    wait: float

    async def list_resources(self, context: Context, _: object) -> types.ListResourcesResult:
        listed = await self._readable(context, RESOURCES, lambda each: unquote(each.uri))
        return types.ListResourcesResult(resources=listed)

    async def list_templates(
        self, context: Context, _: object
    ) -> types.ListResourceTemplatesResult:
        listed = await self._readable(context, TEMPLATES, lambda each: unquote(each.uri_template))
        return types.ListResourceTemplatesResult(resource_templates=listed)

    async def list_prompts(self, context: Context, _: object) -> types.ListPromptsResult:
        listed = await self._readable(context, PROMPTS, lambda each: _prompt_source(each.name))
        return types.ListPromptsResult(prompts=listed)

    async def read_resource(
        self, context: Context, wanted: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        if question := question_for(context, wanted):
            return question
        admission = Admission(self.runs.of(context), self.wait)
        with as_protocol_errors():
            await admission.require(resource_source(wanted.uri))
            roots = await roots_of(context, wanted)
            server = await self.homes.of(wanted.uri, roots)
            async with server.asking(roots) as client:
                contents = (await client.read_resource(wanted.uri)).contents
            # A server may answer with other resources than the one that was asked for.
            for each in contents:
                await admission.require_resource(each)
        return types.ReadResourceResult(contents=contents)

    async def get_prompt(
        self, context: Context, wanted: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        if question := question_for(context, wanted):
            return question
        admission, source = Admission(self.runs.of(context), self.wait), _prompt_source(wanted.name)
        with as_protocol_errors():
            await admission.require(source)
            if (server := self.upstreams.owner_of(wanted.name)) is None:
                raise MCPError(types.INVALID_PARAMS, f"No MCP server has {clip(source)}.")
            own_name = wanted.name.removeprefix(server.prefix)
            async with server.asking(await roots_of(context, wanted)) as client:
                messages = (await client.get_prompt(own_name, wanted.arguments)).messages
            blocks = [message.content for message in messages]
            own_text = text_of(it for it in blocks if not isinstance(it, types.EmbeddedResource))
            await admission.require(source, own_text)
        self.homes.note_links(server, blocks)
        screened = [
            types.PromptMessage(role=each.role, content=await admission.screened(each.content))
            for each in messages
        ]
        return types.GetPromptResult(messages=screened)

    async def _readable(
        self, context: Context, listing: Listing[T], source_of: Callable[[T], str]
    ) -> list[T]:
        """MCP does not say whose a resource is, so only a shared one can be read."""
        offered: dict[str, T] = {}
        with as_protocol_errors():
            for each in await self.upstreams.listed(listing, await roots_of(context)):
                offered.setdefault(source_of(each), each)
            granted = await self.runs.of(context).sources(list(offered))
        shared = {source.name for source in granted if source.shared}
        return [each for source, each in offered.items() if source in shared]


def _prompt_source(name: str) -> str:
    return f"prompt:{name}"
