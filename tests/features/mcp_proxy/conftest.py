import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from mcp import StdioServerParameters

from tests.features.mcp_proxy.rig import ESCLUSA, SHOP, Listening, Shop, connected
from tests.support.forked import forked
from tests.support.processes import Served, eventually


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mcp")


@pytest.fixture(scope="session")
def warm():
    """Turns a command that starts Python into one that skips the slow imports."""
    program = str(Path(__file__).with_name("warm.py"))
    with TemporaryDirectory() as short:  # a socket's path has about 100 characters
        address = Path(short, "socket")
        with forked([sys.executable, program, address], os.environ):
            eventually(address.exists, 60)
            yield lambda python, *words: [python, "-IS", program, str(address), *map(str, words)]


@pytest.fixture(scope="session")
def served(folder):
    with Served(f"sqlite:///{folder}/esclusa.db", Path(__file__).with_name("policy")) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return served.api


@pytest.fixture(scope="session")
def env(served, folder):
    """All that a proxy is told."""
    pinned = served.api.with_key("agent", tenantId=served.api.tenant, agent="support")
    return {"ESCLUSA_URL": served.url, "ESCLUSA_KEY": pinned.key} | Shop(folder).env


@pytest.fixture
def shop(folder):
    return Shop(folder)


@pytest.fixture(scope="session")
def remote_shop(folder):
    with Listening(lambda port: [*SHOP, port], Shop(folder).env, folder) as process:
        yield process


@pytest.fixture(scope="session")
def proxy(env, folder, remote_shop):
    """HTTP on both sides."""
    options = ["--upstream", remote_shop.url, "--header", "X-Shop-Key: ${TOKEN}", "--port"]
    command = [*ESCLUSA, "mcp-proxy", "--allow-host", "mcp.test", *options]
    with Listening(lambda port: [*command, port], env | {"TOKEN": "own"}, folder) as process:
        yield process


@pytest.fixture(scope="session")
def patient_proxy(env, folder, warm):
    """It waits for approvals, and runs a server that knows only the older revisions."""
    command = [*ESCLUSA, "mcp-proxy", "--wait", "60", "--port"]
    server = warm(*SHOP, "old")
    with Listening(lambda port: [*command, port, "--", *server], env, folder) as process:
        yield process


@pytest.fixture
def over_stdio(warm):
    def proxy_with(env, *arguments):
        command, *args = warm(*ESCLUSA, "mcp-proxy", *arguments)
        return StdioServerParameters(command=command, args=args, env=env)

    return proxy_with


@pytest.fixture
def agent(proxy, run, shop):
    with connected(proxy.transport(**{"Esclusa-Run-Id": run.id})) as client:
        yield client
