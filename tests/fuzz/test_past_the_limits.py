"""Each limit of docs/configuration.md, just past it and far past it."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.fuzz.capped import MEMORY_BYTES, capped, database_in
from tests.replicas.cluster import outcome
from tests.support.api import Api, call, codes
from tests.support.gateway import connect
from tests.support.processes import eventually

MIB = 2**20
QUEUE = 4


@pytest.fixture(scope="module")
def served(folder):
    with capped(folder, max_queue=QUEUE, store_seconds=2) as served:
        yield served


@pytest.fixture
def api(served):
    """After whatever the test did, the same gateway still answers."""
    api = Api(served.http)
    yield api
    assert outcome(api.run().call("echo")) == "allow"


@contextmanager
def locked(folder):
    with connect(database_in(folder)) as other:
        other.exec_driver_sql("BEGIN IMMEDIATE")
        yield


def nested(levels):
    """As text, since Python's own encoder would give up."""
    return '{"a":' * levels + "0" + "}" * levels


@pytest.mark.parametrize("declared", [True, False], ids=["declared", "chunked"])
@pytest.mark.parametrize("size", [4 * MIB + 1, 2 * MEMORY_BYTES])
def test_a_body_too_large_is_refused_without_being_kept(api, size, declared):
    chunks = (b" " * min(MIB, size - sent) for sent in range(0, size, MIB))
    headers = {"Authorization": f"Bearer {api.key}"}
    headers |= {"Content-Length": str(size)} if declared else {}

    assert api.http.post("/evaluate", content=chunks, headers=headers).status_code == 413


@pytest.mark.parametrize("levels", [65, 500_000])
def test_a_body_too_deep_is_refused(api, levels):
    response = api.request("POST", "/evaluate", nested(levels))

    assert response.status_code == 422
    assert "64 levels" in response.json()["detail"]


@pytest.mark.parametrize("levels", [65, 400_000])
def test_arguments_too_deep_are_denied(run, levels):
    check = run.check(toolCalls=[{"name": "echo", "arguments": nested(levels)}])

    assert outcome(check) == "invalid_arguments"


@pytest.mark.parametrize("count", [501, 10_000])
@pytest.mark.parametrize(
    ("section", "item"),
    [("toolCalls", {"name": "echo"}), ("toolResults", {"callId": "c", "status": "failed"})],
    ids=["proposals", "results"],
)
def test_too_many_in_one_step_are_refused(run, section, item, count):
    response = run.send(**{section: [item] * count})

    assert response.status_code == 413
    assert str(count) in response.json()["detail"]


@pytest.mark.parametrize(
    "fields",
    [
        lambda: {"userMessages": [""] * 50_000},
        lambda: {"toolCalls": [{}] * 1_300_000},
        lambda: {"usage": dict.fromkeys(range(330_000), 0)},
    ],
    ids=["just past", "wrong items", "unknown fields"],
)
def test_too_many_fields_are_refused(api, run, fields):
    body = json.dumps(run.fields | fields(), separators=(",", ":"))

    response = api.request("POST", "/evaluate", body)

    assert response.status_code == 413
    assert "50000 fields" in response.json()["detail"]


def test_the_most_fields_that_can_be_wrong_are_refused(run):
    assert run.send(toolResults=[{}] * 49_000).status_code == 422


def test_the_fields_of_an_output_are_not_counted(run):
    assert codes(run.report(run.call("echo"), output=[0] * 60_000)) == []


@pytest.mark.parametrize("size", [MIB + 1, 3 * MIB])
def test_facts_too_large_are_a_denial(run, size):
    reply = run.report(run.call("echo"), output=" " * size)

    assert codes(reply) == ["policy_error"]


@pytest.mark.parametrize("count", [1, 500])
def test_rules_that_run_out_of_time_are_a_denial(run, count):
    reply = run.step(toolCalls=[call("ponder", n=n) for n in range(count)])

    # On a busy machine the step's time runs out under the quick rules too, and each says so.
    assert [set(codes(check)) for check in reply["checks"]] == [{"policy_error"}] * count


@pytest.mark.parametrize("length", [201, 3 * MIB])
@pytest.mark.parametrize("field", ["runId", "tenantId", "agent", "userOrEvent"])
def test_a_name_too_long_is_refused(run, field, length):
    response = run.send(**{field: "x" * length})

    assert response.status_code == 422
    assert field in response.json()["detail"]


@pytest.mark.parametrize("count", [1001, 20_000])
def test_too_many_citations_or_sources_are_refused(run, count):
    answer = {"text": "Done.", "citations": [{"source": "a"}] * count}
    memory = {"content": "Prefers email.", "sources": ["a"] * count}

    assert run.send(finalAnswer=answer).status_code == 422
    assert run.send(memoryWrites=[memory]).status_code == 422


# The group at the locked store can be as large as the queue behind it.
@pytest.mark.parametrize("count", [2 * QUEUE + 1, 25 * QUEUE])
def test_steps_beyond_the_queue_are_told_to_come_back(api, folder, count):
    with ThreadPoolExecutor(count) as threads, locked(folder):
        sent = [threads.submit(api.run().send) for _ in range(count)]
        eventually(lambda: sum(step.done() for step in sent) >= count - 2 * QUEUE)

    refused = [step.result() for step in sent if step.result().status_code != 200]
    assert {(each.status_code, each.headers["Retry-After"]) for each in refused} == {(503, "1")}
    assert any("already waiting" in each.json()["detail"] for each in refused)


def test_a_store_that_stays_locked_is_a_503_each_time(api, folder):
    with locked(folder):
        refused = [api.run().send() for _ in range(2)]

    assert {(each.status_code, each.headers["Retry-After"]) for each in refused} == {(503, "1")}


def test_a_key_past_its_rate_is_refused_and_costs_others_nothing(tmp_path):
    with capped(tmp_path, requests_per_second=0.001) as served:
        other = served.api.with_key("agent")  # the one request that the admin's rate allows

        refused = [served.api.run().send() for _ in range(300)]

        assert {(each.status_code, each.headers["Retry-After"]) for each in refused} == {(429, "1")}
        assert outcome(other.run().call("echo")) == "allow"
