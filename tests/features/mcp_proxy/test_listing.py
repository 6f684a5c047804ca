import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import anyio
import pytest
from mcp import MCPError, types

from control_plane.features.mcp_proxy.addresses import Command
from control_plane.features.mcp_proxy.listing import PROMPTS
from control_plane.features.mcp_proxy.upstream_options import tools_of

# Written without the SDK, which has none of its faults. A request that it does not know ends it.
SERVER = """
import json, sys
print("Listening!")
hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
answers = {
    "initialize": {"result": hello | {"protocolVersion": "2025-06-18"}},
    "tools/list": {"result": {"tools": json.loads(sys.argv[1])}},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        answer = answers.get(request["method"]) or sys.exit(1)
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
"""


def test_a_careless_server_is_read_and_only_its_malformed_tools_are_skipped(capfd):
    good = {"name": "good", "inputSchema": {"type": "object"}}
    offered = [{"name": "bare"}, good, {"name": "text", "inputSchema": {"type": "string"}}, None]
    server = Command([sys.executable, "-IS", "-c", SERVER, json.dumps(offered)])
    assert tools_of({"": server}, 60) == {"": [good]}
    said = capfd.readouterr().err
    assert "Skipped 'bare'" in said
    assert "Skipped 'text'" in said
    assert "Traceback" not in said


def names_in(*pages):
    """The server answers with these pages in turn, and with the last from then on."""
    waiting = list(pages)

    async def page(_, cursor):
        answer = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        if isinstance(answer, Exception):
            raise answer
        prompts = [types.Prompt(name=name) for name in answer[0]]
        return types.ListPromptsResult(prompts=prompts, next_cursor=answer[1])

    client = SimpleNamespace(server_capabilities=SimpleNamespace(prompts={}))
    return "".join(each.name for each in anyio.run(replace(PROMPTS, page=page).read, client))


@pytest.mark.parametrize(
    "pages",
    [
        [("a", ""), ("b", ""), ("c", None)],
        [("abc", "")],
        [("ab", "2"), ("c", ""), ("ab", "2")],
        [("abc", ""), ("", "")],
        [("abc", ""), MCPError(types.INVALID_PARAMS, "No such cursor")],
    ],
)
def test_an_empty_cursor_is_followed_for_as_long_as_it_leads_on(pages):
    assert names_in(*pages) == "abc"


def test_a_list_without_an_end_is_refused():
    with pytest.raises(ValueError, match="past 1000 pages"):
        names_in(("a", "again"))
