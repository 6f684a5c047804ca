"""A tool's schema may hold a regular expression that backtracks without end."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.fuzz.capped import capped, database_in
from tests.replicas.cluster import outcome
from tests.support.gateway import sql
from tests.support.processes import eventually


@pytest.fixture(scope="module")
def served(folder):
    with capped(folder, policy_seconds=3) as served:
        assert outcome(served.api.run().call("spell", word="a")) == "allow"
        # This starts a process of the pool, so that what it does afterwards is the match.
        assert outcome(served.api.run().call("spell", word="a" * 20_000)) == "allow"
        yield served


def seconds_in_the_pool(gateway):
    return sum(child.cpu_times().user for child in gateway.children() if child.name() != "opa")


@pytest.mark.parametrize("letters", [60, 20_000], ids=["small_body", "large_body"])
def test_a_step_sent_during_a_slow_match_is_decided_first(served, folder, letters):
    api, gateway = served.api, psutil.Process(served.process.pid)
    slow, quick, idle = api.run(), api.run(), seconds_in_the_pool(gateway)

    with ThreadPoolExecutor(1) as thread:
        spelling = thread.submit(slow.call, "spell", word="a" * letters + "!")
        eventually(lambda: seconds_in_the_pool(gateway) > idle + 0.3)  # the match is under way
        assert outcome(quick.call("echo")) == "allow"

    assert outcome(spelling.result()) == "invalid_arguments"
    decided = "SELECT run_id FROM events WHERE type = 'step.decided' ORDER BY position"
    assert sql(database_in(folder), decided)[-2:] == [(quick.id,), (slow.id,)]
