from pathlib import Path

import pytest

from tests.support.gateway import damage_in, running

POLICY = Path(__file__).with_name("policy")


@pytest.fixture(scope="package")
def store(new_database):
    return new_database()


@pytest.fixture(scope="package")
def gateway(store):
    with running(store, POLICY) as own:
        yield own
    assert damage_in(store) == []
