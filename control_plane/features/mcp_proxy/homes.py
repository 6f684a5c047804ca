"""Which server a resource is on. URIs are left as they are, since results link to them."""

from collections.abc import Iterable
from contextlib import suppress

from mcp import MCPError, types
from mcp.shared.uri_template import UriTemplate

from control_plane.domain.text import clip
from control_plane.features.mcp_proxy.listing import RESOURCES, TEMPLATES
from control_plane.features.mcp_proxy.roots import Roots
from control_plane.features.mcp_proxy.upstream import Upstream
from control_plane.features.mcp_proxy.upstreams import Upstreams

_MOST_LINKS = 10_000


class Homes:
    def __init__(self, upstreams: Upstreams) -> None:
        self._upstreams = upstreams
        self._linked: dict[str, Upstream] = {}

    def note_links(self, server: Upstream, blocks: Iterable[types.ContentBlock]) -> None:
        """A server need not list what it links to."""
        for block in blocks:
            if isinstance(block, types.ResourceLink):
                self._linked.setdefault(block.uri, server)
                if len(self._linked) > _MOST_LINKS:
                    del self._linked[next(iter(self._linked))]

    async def of(self, uri: str, roots: Roots | None) -> Upstream:
        """No server is asked on the off chance, since a URI can itself be a secret."""
        if len(self._upstreams.all) == 1:
            return self._upstreams.all[0]
        for server, resources in (await self._upstreams.offers(RESOURCES, roots)).items():
            if any(each.uri == uri for each in resources):
                return server
        for server, templates in (await self._upstreams.offers(TEMPLATES, roots)).items():
            if any(_fits(each.uri_template, uri) for each in templates):
                return server
        if linked := self._linked.get(uri):
            return linked
        raise MCPError(types.INVALID_PARAMS, f"No MCP server that is up offers {clip(uri)}.")


def _fits(template: str, uri: str) -> bool:
    with suppress(ValueError):
        return UriTemplate.parse(template).match(uri) is not None
    return False
