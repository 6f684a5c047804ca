"""Faults under load. `drill` checks what must hold in all of them; a test adds what is its own."""

import resource
import time

import psutil
import pytest

from tests.drills.ledger import Write
from tests.replicas.cluster import frozen, has_ended
from tests.support.api import unique
from tests.support.processes import eventually

on_sqlite = pytest.mark.parametrize("served", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("served", ["postgresql"], indirect=True)


def test_a_killed_gateway_loses_nothing(drill, served):
    def kill(_):
        served.process.kill()
        served.restart()

    assert None in drill(kill).setbacks


def test_a_terminated_gateway_answers_all_that_it_had_taken(drill, served):
    def body_with_a_signal_in_it():
        yield b"{"
        served.http.get("/healthz")  # by its answer, the gateway has seen the earlier request
        served.process.terminate()
        eventually(lambda: not served.is_ready())
        time.sleep(0.5)  # long enough for a gateway that does not wait to have gone
        yield b'"tenantId": "late", "agent": "support", "userOrEvent": "user:42"}'

    def terminate(_):
        key = {"Authorization": f"Bearer {served.api.key}"}
        try:
            response = served.http.post(
                "/evaluate", content=body_with_a_signal_in_it(), headers=key
            )
        finally:
            served.restart()
        assert response.status_code == 200

    ledger = drill(terminate)

    # A replay means that the first answer never came. Only a 503 may stand in for it.
    assert [a for a in ledger.answers if a.replayed and 503 not in a.setbacks] == []


def test_a_killed_engine_allows_nothing_forbidden(drill, served):
    def kill(_):
        [engine] = eventually(served.opa_processes)
        engine.kill()
        eventually(lambda: has_ended(engine))

    drill(kill)


@on_postgresql
@pytest.mark.parametrize("mode", ["fast", "immediate"], ids=["shut_down", "crashed"])
def test_service_resumes_when_postgresql_is_started_again(drill, own_postgres, mode):
    def stop(load):
        own_postgres.stop(mode)
        try:
            load.await_refusals(24)
        finally:
            own_postgres.start()

    drill(stop)


@on_postgresql
def test_service_resumes_when_postgresql_thaws(drill, own_postgres):
    def freeze(load):
        # The postmaster goes first, so that it starts no backend that would be missed.
        with frozen(own_postgres.processes()[:1]), frozen(own_postgres.processes()[1:]):
            load.await_refusals(12)

    drill(freeze)


@on_sqlite
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It needs Linux.")
def test_service_resumes_when_a_full_disk_has_room_again(drill, served):
    def fill(load):
        """No file of this one process can be written to, its log included."""
        pid, size = served.process.pid, resource.RLIMIT_FSIZE
        soft, hard = resource.prlimit(pid, size)
        resource.prlimit(pid, size, (0, hard))
        try:
            load.await_refusals(24)
        finally:
            resource.prlimit(pid, size, (soft, hard))

    drill(fill)


def test_a_runaway_rule_is_a_denial(drill):
    def run_away(load):
        write = Write(unique(load.ledger.drill), "run", "call", "seat", cabin="runaway")
        assert load.send(write).codes == ("policy_error",)

    drill(run_away)


def test_overload_is_turned_away_and_passes(drill, served):
    def crowd(load):
        gateway, refused = psutil.Process(served.process.pid), load.ledger.setbacks.count(503)

        def burst():
            """The requests pile up before a stopped process, so a fast one is overrun too."""
            with frozen([gateway]):
                eventually(lambda: len(load.unanswered) >= 64)
            return load.ledger.setbacks.count(503) >= refused + 100

        with load.clients(64):
            eventually(burst, 90)

    drill(crowd)
