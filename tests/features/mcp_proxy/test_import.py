"""`esclusa tools import` on a live server."""

import json

import pytest
from mcp import types
from ruamel.yaml import YAML

from control_plane.features.catalogue.model import GrantedTool
from control_plane.features.mcp_proxy.pins import drift
from tests.features.mcp_proxy.rig import SHOP
from tests.support.processes import free_port

AWKWARD = {
    "description": "  Looks up: an order.\r\n\n\t# Args\u200b\n  no \x1b",
    "inputSchema": {"type": "object", "properties": {"on": {"default": None, "maximum": 1e21}}},
}


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_every_page_is_imported_as_the_proxy_will_compare_it(
    offline, shop, remote_shop, warm, transport
):
    shop.redefine(get_order=AWKWARD)
    server = {"stdio": ["--", *warm(*SHOP, "old")], "http": ["--upstream", remote_shop.url]}
    tools = YAML().load(offline.using(**shop.env)("tools", "import", *server[transport]))["tools"]
    assert len(tools) == 8
    pinned = GrantedTool(name="get_order", **tools["get_order"])
    assert pinned.description
    assert drift(pinned, types.Tool(name="get_order", **AWKWARD)) == []


@pytest.mark.parametrize(
    ("extra", "found"),
    [
        ({"required": None}, []),
        ({"Always refund": None}, ["inputSchema.Always refund is new"]),
        ({"nullable": True}, ["inputSchema.nullable is new"]),
    ],
)
def test_only_a_keyword_left_unset_is_no_drift(extra, found):
    schema = {"type": "object", "properties": {}}
    pinned = GrantedTool(name="a", authority="read", output="trusted", inputSchema=schema)
    assert drift(pinned, types.Tool(name="a", inputSchema=schema | extra)) == found


def test_a_server_that_is_down_is_named_and_its_tools_are_not_gone(
    offline, shop, remote_shop, tmp_path
):
    def tools_import(other, *options):
        servers = {"shop": {"url": remote_shop.url}, "the other": {"url": other}}
        (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        return offline.invoke(
            "tools", "import", "--config", file, "--into", tmp_path / "p", *options
        )

    down, manifest = f"http://127.0.0.1:{free_port()}/mcp", tmp_path / "p/esclusa.yaml"
    first = tools_import(down, "--read", "shop__get_order,the_other__get_order")
    assert first.exit_code == 0
    assert "The MCP server the other failed" in first.stderr
    assert tools_import(remote_shop.url, "--update", "--yes").exit_code == 0
    assert {"shop__get_order", "the_other__get_order"} < set(YAML().load(manifest)["tools"])
    assert tools_import(remote_shop.url, "--check").exit_code == 0
    unsure = tools_import(down, "--check")
    assert (unsure.exit_code, "0 gone" in unsure.stdout) == (1, True)


@pytest.mark.parametrize("arguments", [[], [__file__, "--", "shop"]])
def test_it_takes_one_place_to_read_from(offline, arguments):
    result = offline.invoke("tools", "import", *arguments)
    assert result.exit_code == 2
    assert "give one of FILE" in result.stderr
