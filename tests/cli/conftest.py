import json

import pytest
from typer.testing import CliRunner

from control_plane.cli.main import app
from tests.support.api import ADMIN_KEY, Api
from tests.support.gateway import POLICY, policy_directory
from tests.support.processes import Served

TRIPWIRE = (
    "tripwires: {flaky: {when: toolFails, match: shell, count: 2, within: 1m, expiresIn: 5m}}"
)


class Esclusa:
    """The command, with an environment of its own."""

    def __init__(self, **env):
        self.env = env

    def using(self, **env):
        return Esclusa(**self.env | env)

    def __call__(self, *arguments):
        result = self.invoke(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def fails(self, *arguments):
        result = self.invoke(*arguments)
        assert result.exit_code != 0
        assert result.stdout == ""
        return result.stderr

    def invoke(self, *arguments, typing=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(app, words, typing, env=self.env, catch_exceptions=False)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    manifest = (POLICY / "esclusa.yaml").read_text() + TRIPWIRE
    policies = policy_directory(folder / "policy", manifest)
    with Served(f"sqlite:///{folder}/esclusa.db", policies) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture
def offline():
    return Esclusa()


@pytest.fixture
def esclusa(served):
    return Esclusa(ESCLUSA_URL=served.url, ESCLUSA_KEY=ADMIN_KEY)
