"""`esclusa tools import` on a live server."""

import os

import pytest
from mcp import types
from ruamel.yaml import YAML
from typer.testing import CliRunner

from control_plane.cli.main import app
from control_plane.features.catalogue.model import GrantedTool
from control_plane.features.mcp_proxy.pins import drift
from tests.features.mcp_proxy.rig import ESCLUSA, SHOP
from tests.support.forked import forked

AWKWARD = {
    "description": "  Looks up: an order.\r\n\n\t# Args\u200b\n  no \x1b",
    "inputSchema": {"type": "object", "properties": {"on": {"default": None, "maximum": 1e21}}},
}


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_every_page_is_imported_as_the_proxy_will_compare_it(shop, remote_shop, transport):
    shop.redefine(get_order=AWKWARD)
    server = ["--", *SHOP, "old"] if transport == "stdio" else ["--upstream", remote_shop.url]
    command = [*ESCLUSA, "tools", "import", *server]
    with forked(command, os.environ | shop.env) as (process, printed):
        assert process.wait(60) == 0
        tools = YAML().load(printed())["tools"]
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


@pytest.mark.parametrize("arguments", [[], [__file__, "--", "shop"]])
def test_it_takes_one_place_to_read_from(arguments):
    result = CliRunner().invoke(app, ["tools", "import", *arguments])
    assert result.exit_code == 2
    assert "give one of FILE" in result.stderr
