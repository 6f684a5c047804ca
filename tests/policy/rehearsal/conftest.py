import json

import pytest
from typer.testing import CliRunner

from control_plane.cli.main import app
from tests.support.api import ADMIN_KEY, Api
from tests.support.gateway import POLICY, policy_directory
from tests.support.processes import Served

RULES = {
    "orders": """package esclusa.rules.result.orders

remember[input.call.arguments.order_id] := input.result.output.total if {
	input.call.name == "get_order"
}
""",
    "refunds": """package esclusa.rules.tool.refunds

deny contains {"code": "over_total", "message": "Refund at most the total."} if {
	input.call.name == "issue_refund"
	input.call.arguments.amount > input.run.facts[input.call.arguments.order_id]
}
""",
}


@pytest.fixture(scope="session")
def candidate(tmp_path_factory):
    """The policy that `served` runs, with `old` replaced by `new` in its manifest."""

    def make(old="", new="", **rego):
        manifest = (POLICY / "esclusa.yaml").read_text()
        assert old in manifest
        folder = tmp_path_factory.mktemp("candidate")
        return policy_directory(folder, manifest.replace(old, new), **RULES | rego)

    return make


@pytest.fixture(scope="module")
def served(new_database, candidate):
    with Served(new_database(), candidate()) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture
def esclusa(request):
    def invoke(*arguments, exits=0):
        env = {}
        if "served" in request.fixturenames:
            env = {"ESCLUSA_URL": request.getfixturevalue("served").url, "ESCLUSA_KEY": ADMIN_KEY}
        result = CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return invoke
