import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import Api
from tests.support.gateway import POLICY, sql
from tests.support.processes import Served


@pytest.fixture(scope="module")
def served(new_database):
    with Served(new_database(), POLICY) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return Api(served.http)


def test_a_reader_that_follows_concurrent_commits_skips_and_repeats_nothing(served, api):
    cursor, seen = api.get("/events", cursor="now")["nextCursor"], []
    with Served(served.database) as other, ThreadPoolExecutor(12) as threads:
        replicas = [api, Api(other.http, tenant=api.tenant)]
        writers = [threads.submit(each.run().call, "search_web") for each in replicas * 60]
        while True:
            finished = all(writer.done() for writer in writers)
            page = api.get("/events", cursor=cursor, limit=17)
            seen += [(event["runId"], event["seq"]) for event in page["items"]]
            cursor = page["nextCursor"]
            if finished and page["caughtUp"]:
                break
    query = "SELECT run_id, seq FROM events WHERE tenant_id = :tenant ORDER BY position"
    assert seen == [tuple(row) for row in sql(served.database, query, tenant=api.tenant)]
    assert len(seen) == 360


def messages(response):
    for line in response.iter_lines():
        if line.startswith("data: "):
            yield json.loads(line.removeprefix("data: "))


def test_a_stream_is_live_resumes_where_it_stopped_and_ends_with_its_key(served, api):
    auditor = api.with_key("auditor", tenantId=api.tenant)
    headers = {"Authorization": f"Bearer {auditor.key}", "Accept": "text/event-stream"}
    url = "/events?cursor=now&type=switch.set&type=switch.lifted"

    with served.http.stream("GET", url, headers=headers) as response:
        api.run().step()
        api.switch("tool", "shell")
        first = next(messages(response))
    api.lift("tool", "shell")
    with served.http.stream(
        "GET", url, headers=headers | {"Last-Event-ID": first["cursor"]}
    ) as again:
        stream = messages(again)
        assert (first["type"], next(stream)["type"]) == ("switch.set", "switch.lifted")
        api.ok("DELETE", f"/admin/keys/{auditor.key_id}")
        api.switch("tool", "shell")
        assert list(stream) == []
