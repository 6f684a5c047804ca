import json
import os
import shutil
from pathlib import Path

import agents
import pydantic_ai.models
import pytest

from control_plane.policy.directory.yaml_file import YamlFile
from esclusa import Esclusa
from tests.integrations.shop import Shop
from tests.support.api import Api
from tests.support.processes import Served

HERE = Path(__file__).parent

# No framework may send a trace or a prompt anywhere, whatever the developer has set up.
for name in list(os.environ):
    if name.startswith(("LANGSMITH_", "LANGCHAIN_", "OPENAI_", "LOGFIRE_")):
        del os.environ[name]
os.environ["PYDANTIC_AI_NO_BANNER"] = "1"
agents.set_trace_processors([])
agents.set_tracing_disabled(True)
pydantic_ai.models.ALLOW_MODEL_REQUESTS = False


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One gateway and one policy for every runtime: the refunds example, and a few more rules."""
    folder = tmp_path_factory.mktemp("integrations")
    policy = shutil.copytree(HERE.parents[1] / "examples/refunds", folder / "policy")
    shutil.copy(HERE / "answers.rego", policy)
    manifest = YamlFile("esclusa.yaml", (policy / "esclusa.yaml").read_text()).value
    manifest["agents"]["careful"] = {"tools": ["*"]}
    manifest["agents"]["reader"] = {"tools": ["search"], "sources": ["orders/*"]}
    manifest["tools"]["search"] = {"authority": "read", "inputSchema": True}
    manifest["tools"]["cancel_order"] = manifest["tools"]["get_order"] | {
        "authority": "write",
        "confirm": {"arguments": ["order_id"]},
    }
    (policy / "esclusa.yaml").write_text(json.dumps(manifest))
    with Served(f"sqlite:///{folder}/esclusa.db", policy) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture
def key(api):
    return api.with_key("agent", tenantId=api.tenant, agent="support").key


@pytest.fixture
def client(served, key):
    with Esclusa(served.url, key) as connected:
        yield connected


@pytest.fixture
def environment(served, key, monkeypatch):
    monkeypatch.setenv("ESCLUSA_URL", served.url)
    monkeypatch.setenv("ESCLUSA_KEY", key)


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def decide(api):
    """Decides the one approval that is waiting."""

    def decide(decision="approve", reason="Checked."):
        [approval] = api.items("/approvals", status="pending")
        approver = api.approver(approval["role"])
        assert approver.decide({"approval": approval}, decision, reason).is_success

    return decide


@pytest.fixture
def trace(api):
    return lambda run_id="ticket-7": api.get(f"/runs/{run_id}", tenantId=api.tenant)
