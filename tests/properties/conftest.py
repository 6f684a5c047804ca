from pathlib import Path

import pytest

from tests.support.gateway import running


@pytest.fixture(scope="module")
def gateway(new_database):
    """Not the shared one: it has another policy, and its clock runs days ahead."""
    policy = Path(__file__).with_name("policy")
    with running(new_database(), policy, policy_seconds=60, store_seconds=60) as own:
        yield own
