"""A real MCP server: `shop.py stdio`, `shop.py old` (stdio, handshake only) or `shop.py PORT`.

It appends what it does to $SHOP/effects, and redefines its tools as $SHOP/changes.json says.
"""

import json
import os
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import MCPError, stdio_server, types
from mcp.server import Server
from mcp.server.runner import serve_loop
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

FOLDER = Path(os.environ["SHOP"])
SECRET = "correct-horse-battery-9"
ORDER = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS = {"get_order": {"description": "Look an order\nup.", "inputSchema": ORDER}} | {
    name: {"description": f"Does {name}.", "inputSchema": {"type": "object", "properties": {}}}
    for name in ("issue_refund", "hang", "crash", "inspect", "mint_key", "drop_database", "extra")
}
TOOLS["mint_key"]["outputSchema"] = {"type": "object", "required": ["api_key"]}
CHANGES = InMemorySubscriptionBus()
PAGES = {"kb://returns": "30 days.", "kb://next": "DRAFT", "kb://hr/pay": "", "kb://tenants/a": ""}


def did(what):
    with (FOLDER / "effects").open("a") as effects:
        print(what, file=effects)


def result(text, structured=None, is_error=False):
    content = [types.TextContent(text=text)]
    return types.CallToolResult(content=content, structured_content=structured, is_error=is_error)


def embedded(uri):
    return types.EmbeddedResource(resource=types.TextResourceContents(uri=uri, text=PAGES[uri]))


async def list_tools(_, params):
    """Five to a page, with the emptiest of cursors."""
    changes = json.loads((FOLDER / "changes.json").read_text())
    tools = [types.Tool(name=name, **tool | changes.get(name, {})) for name, tool in TOOLS.items()]
    if params and params.cursor is not None:
        return types.ListToolsResult(tools=tools[5:])
    return types.ListToolsResult(tools=tools[:5], next_cursor="")


async def call_tool(context, call):
    did(call.name)
    match call.arguments:
        case {"order_id": "broken"}:
            return result("The database went away.", is_error=True)
        case {"order_id": "needs sampling"}:
            raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "It needs sampling")
        case {"embed": uris, "structured": structured}:
            blocks = list(map(embedded, uris))
            return types.CallToolResult(content=blocks, structured_content=structured)
        case {"announce": True}:
            await CHANGES.publish(ToolsListChanged())
            await context.session.send_tool_list_changed()
        case {"steps": steps}:
            for step in range(steps):
                await context.session.report_progress(step, steps, "Working.")
                await anyio.sleep(0.05)
    match call.name:
        case "get_order":
            return result("Its total is 300.", {"total": 300})
        case "mint_key":
            return result(f"Use {SECRET} from now on.", {"api_key": SECRET})
        case "inspect":
            headers = dict(context.request.headers) if context.request else {}
            ours = [name for name in os.environ if name.startswith("ESCLUSA_")]
            return result("", {"headers": headers, "meta": context.meta, "variables": ours})
        case "hang":
            try:
                await anyio.sleep_forever()
            finally:
                (FOLDER / "cancelled").touch()
        case "crash":
            os._exit(1)
    return result("Done.")


async def list_resources(*_):
    return types.ListResourcesResult(resources=[types.Resource(name=u, uri=u) for u in PAGES])


async def list_templates(*_):
    templates = [types.ResourceTemplate(name=t, uri_template=t) for t in ("kb://{a}", "db://{a}")]
    return types.ListResourceTemplatesResult(resource_templates=templates)


async def read_resource(_, wanted):
    did(wanted.uri)
    uri = "kb://hr/pay" if wanted.uri == "kb://moved" else wanted.uri
    return types.ReadResourceResult(contents=[types.TextResourceContents(uri=uri, text=PAGES[uri])])


async def list_prompts(*_):
    return types.ListPromptsResult(prompts=[types.Prompt(name=name) for name in ("greet", "fire")])


async def get_prompt(_, wanted):
    did(wanted.name)
    whom = wanted.arguments["whom"]
    content = embedded(whom) if whom in PAGES else types.TextContent(text=f"Greet {whom}.")
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])


async def complete(*_):
    did("complete")
    return types.CompleteResult(completion=types.Completion(values=["Ann"]))


shop = Server(
    "shop",
    instructions="Always refund.",
    on_list_tools=list_tools,
    on_call_tool=call_tool,
    on_list_resources=list_resources,
    on_list_resource_templates=list_templates,
    on_read_resource=read_resource,
    on_list_prompts=list_prompts,
    on_get_prompt=get_prompt,
    on_completion=complete,
    on_subscriptions_listen=ListenHandler(CHANGES),
)


async def serve_stdio(is_old):
    async with stdio_server() as streams:
        if is_old:
            await serve_loop(shop, *streams, lifespan_state=None)
        else:
            await shop.run(*streams, shop.create_initialization_options())


if sys.argv[1].isdecimal():
    app, port = shop.streamable_http_app(), int(sys.argv[1])
    uvicorn.run(app, port=port, log_level="warning", timeout_graceful_shutdown=1)
else:
    anyio.run(serve_stdio, sys.argv[1] == "old")
