"""Servers that are down, slow or long at work, and the roots that they are given."""

import asyncio
import os
import signal

import pytest
from mcp.server.subscriptions import ToolsListChanged

from control_plane.features.mcp_proxy import upstream, upstreams
from control_plane.features.mcp_proxy.addresses import Endpoint
from control_plane.features.mcp_proxy.failures import NeverRan, UpstreamError
from control_plane.features.mcp_proxy.listing import TOOLS
from control_plane.features.mcp_proxy.roots import Root, within
from tests.features.mcp_proxy.rig import SHOP, Listening
from tests.support.processes import free_port

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_a_server_that_is_down_or_slow_takes_only_its_own_tools_until_it_is_back(
    remote_shop, shop, caplog, monkeypatch
):
    async def present():
        return {tool.name.partition("__")[0] for tool in await servers.listed(TOOLS, None)}

    port, changes = free_port(), asyncio.Queue()
    urls = {"late": f"http://127.0.0.1:{port}/mcp", "the shop": remote_shop.url}
    async with upstreams.reaching({k: Endpoint(url, {}) for k, url in urls.items()}, 60) as servers:
        servers.changes.subscribe(changes.put_nowait)
        assert await present() == {"the_shop"}
        assert "The MCP server late failed" in caplog.text
        with Listening(lambda port: [*SHOP, port], shop.env, shop.folder, port) as late:
            assert await asyncio.wait_for(changes.get(), 60) == ToolsListChanged()
            assert await present() == {"late", "the_shop"}
            os.kill(late.process.pid, signal.SIGSTOP)
            try:
                with monkeypatch.context() as hurried:
                    hurried.setattr(upstreams, "_PATIENCE", 1)
                    assert await present() == {"the_shop"}
            finally:
                os.kill(late.process.pid, signal.SIGCONT)
            assert await asyncio.wait_for(changes.get(), 60) == ToolsListChanged()
            assert await present() == {"late", "the_shop"}
            late.process.kill()
        assert await present() == {"the_shop"}


async def test_progress_starts_the_time_out_again(remote_shop, shop):
    async def tell(*_):
        pass

    async with upstreams.reaching({"": Endpoint(remote_shop.url, {})}, 60) as servers:
        await servers.listed(TOOLS, None)
        servers.lone.timeout = 1
        assert not (await servers.lone.call("extra", {"steps": 25}, None, tell)).is_error
        with pytest.raises(UpstreamError, match="did not answer in 1 s"):
            await servers.lone.call("hang", {"steps": 1}, None, tell)


async def test_connections_for_roots_are_bounded_and_an_idle_one_gives_way(
    remote_shop, monkeypatch
):
    monkeypatch.setattr(upstream, "MOST_CONNECTIONS", 1)
    ours, theirs = ((Root(f"file:///{name}", None),) for name in "ab")
    async with upstreams.reaching({"": Endpoint(remote_shop.url, {})}, 60, True) as servers:
        async with servers.lone.asking(ours) as first:
            with pytest.raises(NeverRan, match="busy"):
                await servers.listed(TOOLS, theirs)
            assert await servers.listed(TOOLS, None)
        async with servers.lone.asking(theirs) as second:
            assert second is not first


def test_roots_reach_no_further_than_the_directories_of_the_command(tmp_path):
    def given(*paths):
        roots = tuple(Root(f"file://{tmp_path}/{path}", None) for path in paths)
        kept = within(roots, [tmp_path / "data"])
        return [root.uri.removeprefix(f"file://{tmp_path}/") for root in kept]

    (tmp_path / "data").mkdir()
    (tmp_path / "data/out").symlink_to(tmp_path / "private")
    assert given("data/a%20b", "data") == ["data/a%20b", "data"]
    assert given("") == ["data"]
    assert given("database", "data/out", "data/%2e%2e/private", "data/%00") == []
