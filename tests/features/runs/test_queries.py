import json

from tests.support.api import call


def found(api, **filters):
    return [run["runId"] for run in api.items("/runs", **filters)]


def test_a_run_is_found_by_a_whole_value_anywhere_in_a_calls_arguments(api, run):
    api.run().call("get_order", order_id="A-10")
    run.step(
        toolCalls=[call("send_email", to=[{"order": "A-1"}]), call("issue_refund", amount=80.0)]
    )
    assert found(api, argument="A-1") == found(api, argument="80") == [run.id]
    assert found(api, argument="A-1", tool="send_email") == [run.id]
    assert found(api, argument="A-1", tool="issue_refund") == []


def test_an_export_is_every_matching_trace_whatever_the_page_size(api):
    runs = [api.run() for _ in range(5)]
    for run in runs:
        run.step(goal="a\nb\u2028c")
    response = api.request("GET", "/export", tenantId=api.tenant, limit=2)
    exported = [json.loads(line) for line in response.content.splitlines()]
    assert exported == [run.trace() for run in reversed(runs)]
