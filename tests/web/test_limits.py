from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import call
from tests.support.gateway import connect, running, sql
from tests.support.processes import eventually


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    ("fields", "status", "said"),
    [
        ({"toolCall": []}, 422, "toolCall: there is no such field. Did you mean toolCalls"),
        ({"toolCalls": [{"name": "a", "argumnts": {}}]}, 422, "toolCalls[0].argumnts"),
        ({"tool_calls": []}, 422, "Did you mean toolCalls"),
        ({"atomic": "yes"}, 422, "atomic"),
        ({"usage": {"costUsd": -1}}, 422, "usage.costUsd"),
        ({"usage": {"costUsd": float("nan")}}, 422, "usage.costUsd"),
        ({"goal": "x" * 4 * 2**20}, 413, "4194304 bytes"),
        ({"toolCalls": [call("search_web", a=nested(61))]}, 422, "64 levels"),
        ({"toolCalls": [call("search_web")] * 501}, 413, "501 proposals"),
    ],
)
def test_a_bad_request_is_a_problem_document_that_names_the_cause(api, run, fields, status, said):
    response = run.send(**fields)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status
    assert said in response.json()["detail"]
    assert api.items("/runs") == []


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"\xff", 400),
        (b"[]", 422),
        (b"[" * 10**6, 422),
        (b'{"goal": "", "goal": ""}', 422),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_body_that_is_no_step_is_refused(api, body, status):
    assert api.request("POST", "/evaluate", body).status_code == status


def test_a_step_at_the_limits_is_judged(run):
    calls = [call("search_web", a=nested(60))] + [call("search_web")] * 499
    reply = run.step(toolCalls=calls, goal="Look.", userMessages=["lorem ipsum " * 300_000])
    assert [check["decision"] for check in reply["checks"]] == ["allow"] * 500


def test_a_key_over_its_rate_is_told_to_wait_and_others_are_not(sqlite):
    with running(sqlite, requests_per_second=0.001) as gateway:
        agent = gateway.api.with_key("agent")
        first, second = agent.run().send(), agent.run().send()
        assert (first.status_code, second.status_code) == (200, 429)
        assert second.headers["retry-after"] == "1"


def test_a_full_queue_turns_steps_away_and_records_exactly_the_rest(sqlite):
    with (
        running(sqlite, max_queue=2, store_seconds=60) as gateway,
        ThreadPoolExecutor(8) as threads,
    ):
        run = gateway.api.run()
        run.step()
        with connect(sqlite) as other:
            other.exec_driver_sql("BEGIN IMMEDIATE")
            sent = [threads.submit(run.send) for _ in range(8)]
            eventually(lambda: sum(future.done() for future in sent) >= 4)
        responses = [future.result() for future in sent]
        refused = [response for response in responses if response.status_code != 200]
        assert {(r.status_code, r.headers["retry-after"]) for r in refused} == {(503, "1")}
        [(steps,)] = sql(sqlite, "SELECT count(*) FROM events WHERE type = 'step.decided'")
        assert steps == 1 + len(responses) - len(refused)
