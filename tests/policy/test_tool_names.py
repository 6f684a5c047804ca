import pytest

from control_plane.adapters.opa.engine import engines_for
from control_plane.domain.errors import BadPolicy
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.parse import parse
from control_plane.policy.directory.read import from_texts
from control_plane.settings import Settings

MANIFEST = """\
tools:
  "git_*": {authority: read, inputSchema: {}}
  ticket:
    authority: read
    inputSchema: {}
    operations: {by: action, values: {"get*": {}}}
"""


def test_a_pattern_is_refused_as_a_name_but_a_stored_version_with_one_still_opens():
    (files, _), engines = from_texts({"esclusa.yaml": MANIFEST}), engines_for(Settings())
    with pytest.raises(BadPolicy, match="not a pattern") as refusal:
        compile_policy(files, engines)
    assert [mistake.line for mistake in refusal.value.mistakes] == [2, 6]
    assert "git_*" in parse(files, was_checked=True).bundle.manifest.tools
    assert "git_*" in compile_policy(files, engines, is_baseline=True).policy.manifest.tools
