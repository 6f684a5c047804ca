"""The processes of these tests, and the `mcp` package's client made blocking."""

import json
import os
import socket
import sys
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.api import unique
from tests.support.forked import Forked
from tests.support.processes import eventually, free_port

ESCLUSA = [sys.executable, "-m", "control_plane"]
SHOP = [sys.executable, str(Path(__file__).with_name("shop.py"))]


class Shop:
    """What every shop.py of the session has done, and how it describes its tools."""

    def __init__(self, folder):
        self.folder, self.env = (
            folder,
            {"SHOP": str(folder), "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        (self.folder / "effects").write_text("")
        (self.folder / "cancelled").unlink(missing_ok=True)
        self.redefine()

    def redefine(self, **tools):
        (self.folder / "changes.json").write_text(json.dumps(tools))

    @property
    def effects(self):
        return (self.folder / "effects").read_text().split()


class Listening:
    """A process that serves MCP over HTTP. `command` is given its port."""

    def __init__(self, command, env, folder, port=None):
        self.port, self._log = port or free_port(), folder / unique("log")
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        with self._log.open("w") as log:
            self.process = Forked(
                command(str(self.port)), env=os.environ | env, stdout=log, stderr=log
            )

    def __enter__(self):
        try:
            eventually(self._answers, 60)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    @property
    def output(self):
        return self._log.read_text()

    def _answers(self):
        assert self.process.poll() is None, self.output
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    @asynccontextmanager
    async def transport(self, **headers):
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
            streamable_http_client(self.url, http_client=http) as streams,
        ):
            yield streams


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __getattr__(self, method):
        return lambda *args, **kwargs: self.portal.call(
            partial(getattr(self.client, method), *args, **kwargs)
        )

    def call(self, name, meta=None, **arguments):
        return self.call_tool(name, arguments, meta=meta)

    def refused(self, name, meta=None, **arguments):
        """What the model reads."""
        result = self.call(name, meta, **arguments)
        assert result.is_error
        return result.content[0].text

    def tools(self):
        return [tool.name for tool in self.list_tools().tools]


@contextmanager
def connected(server, mode="auto", **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=mode, **options)) as client,
    ):
        yield Agent(portal, client)
