"""One gateway lives through the loss of its store and of its engine, and never fails open."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import pytest

from tests.replicas.cluster import POLICY, frozen, has_ended, outcome
from tests.support.api import Api, call
from tests.support.postgres import Postgres
from tests.support.processes import Served, eventually

IMPATIENT = {"ESCLUSA_STORE_SECONDS": "2", "ESCLUSA_POLICY_SECONDS": "3"}


@pytest.fixture(scope="module")
def postgres():
    """Not the shared one, since it is going to be stopped."""
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def served(postgres):
    with Served(postgres.new_database(), POLICY, env=IMPATIENT) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    """The gateway has seen its key, so a step gets as far as its transaction."""
    api = Api(served.http)
    eventually(served.is_ready)
    assert outcome(api.run().call("get_order")) == "allow"
    return api


@contextmanager
def stopped(postgres):
    postgres.stop("immediate")
    try:
        yield
    finally:
        postgres.start()


@contextmanager
def hanging(postgres):
    # The postmaster goes first, so that it starts no backend that would be missed.
    with frozen(postgres.processes()[:1]), frozen(postgres.processes()[1:]):
        yield


@pytest.mark.parametrize("outage", [stopped, hanging])
def test_a_store_outage_is_a_503_that_spends_nothing_and_mends_itself(
    postgres, served, api, outage
):
    booking = [call("book_seats", amount=10)]

    with outage(postgres), ThreadPoolExecutor(21) as threads:
        readiness = threads.submit(served.http.get, "/readyz")
        steps = [threads.submit(api.run().send, toolCalls=booking) for _ in range(20)]
        assert served.http.get("/healthz").status_code == 200
        refusals = [asked.result() for asked in [readiness, *steps]]
        assert served.http.get("/healthz").status_code == 200

    assert {refusal.status_code for refusal in refusals} == {503}
    assert all(int(refusal.headers["Retry-After"]) > 0 for refusal in refusals)
    eventually(served.is_ready)
    assert outcome(api.run().check(toolCalls=booking)) == "allow"


def test_a_store_restart_between_steps_goes_unnoticed(postgres, run):
    assert outcome(run.call("send_email")) == "allow"

    postgres.stop()
    postgres.start()

    assert outcome(run.call("send_email")) == "duplicate_call"


def test_a_killed_engine_is_replaced(served, run):
    [engine] = served.opa_processes()

    engine.kill()

    assert outcome(run.call("book_seats", amount=11)) in ("budget_exceeded", "policy_error")
    assert outcome(run.call("book_seats", amount=11)) == "budget_exceeded"
    assert outcome(run.call("book_seats", amount=10)) == "allow"


def test_an_engine_killed_in_the_middle_of_a_query_is_a_denial(served, run):
    [engine] = served.opa_processes()

    with frozen([engine]), ThreadPoolExecutor(1) as thread:
        check = thread.submit(run.call, "book_seats", amount=11)
        wait([check], timeout=0.3)
        engine.kill()

    assert outcome(check.result()) in ("policy_error", "budget_exceeded")
    assert outcome(run.call("book_seats", amount=10)) == "allow"


def test_the_steps_of_a_frozen_engine_are_judged_by_another_and_it_is_replaced(served, run):
    [engine] = served.opa_processes()

    with frozen([engine]):
        assert outcome(run.call("book_seats", amount=11)) == "budget_exceeded"
        assert outcome(run.call("book_seats", amount=10)) == "allow"
        assert has_ended(engine)

    assert [check["decision"] for check in run.trace()["policyChecks"]] == ["deny", "allow"]
