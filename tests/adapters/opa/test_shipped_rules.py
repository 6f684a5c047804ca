import subprocess

import pytest

from control_plane.adapters.opa.binary import find_opa
from control_plane.policy.directory.read import SHIPPED


@pytest.mark.parametrize("command", ["fmt --fail --diff", "check --strict", "test"])
def test_the_shipped_rules_pass_opas_own_tools(command):
    arguments = [find_opa(None), *command.split(), SHIPPED.resolve()]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
