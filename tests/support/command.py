"""The `esclusa` command, inside the test's process."""

import json

from typer.testing import CliRunner

from control_plane.cli.main import app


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
