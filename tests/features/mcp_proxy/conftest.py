from pathlib import Path

import pytest

from tests.features.mcp_proxy.rig import ESCLUSA, SHOP, Listening, Shop, connected
from tests.support.processes import Served


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mcp")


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
def patient_proxy(env, folder):
    """It waits for approvals, and runs a server that knows only the older revisions."""
    command = [*ESCLUSA, "mcp-proxy", "--wait", "60", "--port"]
    with Listening(lambda port: [*command, port, "--", *SHOP, "old"], env, folder) as process:
        yield process


@pytest.fixture
def agent(proxy, run, shop):
    with connected(proxy.transport(**{"Esclusa-Run-Id": run.id})) as client:
        yield client
