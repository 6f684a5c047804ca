import pytest

from control_plane.adapters.opa.binary import find_opa
from control_plane.adapters.opa.engine import OpaEngines
from control_plane.policy.directory.parse import parse
from control_plane.policy.directory.read import shipped_rules
from control_plane.policy.files import PolicyFiles

MANIFEST = """\
tools:
  issue_refund:
    authority: write
    inputSchema: {properties: {order_id: {type: string}, amount: {type: number}}}
  ticket:
    authority: write
    inputSchema: {type: object}
    operations: {by: action, values: {get: {}}}
"""


@pytest.fixture(scope="session")
def engines():
    return OpaEngines(find_opa(None))


@pytest.fixture(scope="session")
def bundle_of():
    def bundle_of(files):
        own = {"esclusa.yaml": MANIFEST, **files}
        return parse(PolicyFiles(own=own, shipped=shipped_rules())).bundle

    return bundle_of
