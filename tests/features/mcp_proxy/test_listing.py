import json
import sys

from control_plane.features.mcp_proxy.upstream import Command
from control_plane.features.mcp_proxy.upstream_options import tools_at

# Written without the SDK, which would not send a malformed tool.
SERVER = """
import json, sys
hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
answers = {
    "initialize": {"result": hello | {"protocolVersion": "2025-06-18"}},
    "tools/list": {"result": {"tools": json.loads(sys.argv[1])}},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        answer = answers.get(request["method"], {"error": {"code": -32601, "message": "No"}})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
"""


def test_a_malformed_tool_is_named_and_the_rest_are_listed(caplog):
    good = {"name": "good", "inputSchema": {"type": "object"}}
    offered = [{"name": "bare"}, good, {"name": "text", "inputSchema": {"type": "string"}}, None]
    assert tools_at(Command([sys.executable, "-c", SERVER, json.dumps(offered)]), 60) == [good]
    assert "Skipped 'bare'" in caplog.text
    assert "Skipped 'text'" in caplog.text
