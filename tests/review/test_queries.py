import json

from tests.support.api import Api, call, unique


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


def test_stats_count_a_period(gateway, api, run):
    gateway.clock.advance(days=2)
    since = gateway.clock().isoformat()
    lookups = [run.call("search_web") for _ in range(4)]
    for check, status in zip(lookups, ["success", "success", "success", "failed"], strict=True):
        gateway.clock.advance(seconds=10)
        run.report(check, status)
    run.step(
        usage={"tokens": 10, "costUsd": 0.25},
        toolCalls=[call("issue_refund", order_id=1, amount="")],
    )
    held = api.run().call("wire_money")
    gateway.clock.advance(minutes=5)
    api.approver("finance").decide(held)

    stats = api.get("/stats", tenantId=api.tenant, since=since)

    assert stats["interval"] == "minute"
    totals = [sum(each[d] for each in stats["decisions"]) for d in ("allow", "deny", "escalate")]
    assert totals == [4, 1, 1]
    assert stats["denials"] == {
        "byPolicy": [{"name": "tool.schema", "count": 1}],
        "byCode": [{"name": "invalid_arguments", "count": 1}],
        "byTool": [{"name": "issue_refund", "count": 1}],
    }
    [tool] = stats["tools"]
    assert (tool["name"], tool["successRate"]) == ("search_web", 0.75)
    assert [round(tool["latencySeconds"][figure]) for figure in ("p50", "p95")] == [20, 40]
    assert stats["costUsdPerRun"] == {"count": 2, "mean": 0.125, "p50": 0, "p95": 0.25, "max": 0.25}
    assert (stats["approvals"], round(stats["approvalWaitSeconds"]["max"])) == (
        {"approved": 1},
        300,
    )
    assert api.get("/stats", tenantId=api.tenant, until=since)["decisions"] == []


def test_the_audit_log_says_who_changed_what_and_why(api, run):
    operator = api.with_key("admin", "on-call", tenantId=api.tenant)
    operator.switch("tool", "shell", reason="Misuse.")
    operator.ok("DELETE", "/admin/kill-switches/tool/shell", reason="Mended.")
    run.step()
    run.close()

    entries, cursor = [], ""
    while cursor is not None:
        page = operator.get("/admin/audit", limit=3, cursor=cursor)
        entries, cursor = entries + page["items"], page["nextCursor"]

    assert [(e["type"], e["by"], e["reason"]) for e in entries] == [
        ("run.closed", "admin", "Gave up."),
        ("switch.lifted", "on-call", "Mended."),
        ("switch.set", "on-call", "Misuse."),
        ("key.created", "admin", ""),
    ]
    [only] = api.items("/admin/audit", by="on-call", type="switch.set")
    assert only["what"]["switch"]["name"] == "shell"


def test_an_export_is_every_matching_trace_whatever_the_page_size(api):
    runs = [api.run() for _ in range(5)]
    for run in runs:
        run.step(goal="a\nb\u2028c")
    response = api.request("GET", "/export", tenantId=api.tenant, limit=2)
    exported = [json.loads(line) for line in response.content.splitlines()]
    assert exported == [run.trace() for run in reversed(runs)]


def test_another_tenants_key_sees_nothing_through_any_review_route(gateway, api, run):
    secret = unique("private")
    path = run.remember(secret)["classification"]["deletionPath"]
    run.report(run.call("search_web", q=secret))
    api.switch("tool", "shell", reason=secret)
    other = Api(gateway.http).with_key("admin", tenantId=unique("other"))

    for route in ("/stats", "/admin/audit", "/export", "/events", "/memory"):
        seen = other.request("GET", route)
        assert seen.status_code == 200
        assert all(word not in seen.text for word in (secret, api.tenant, "search_web"))
        assert other.request("GET", route, tenantId=api.tenant).status_code == 404
    for method, route in (("GET", path), ("DELETE", path), ("DELETE", run.path)):
        assert other.request(method, route).status_code == 404
    assert other.ok("POST", "/admin/erasures", {"user": "user:42", "reason": "r"}) == {"runs": 0}
    assert other.get("/runs", argument=secret)["items"] == []


def test_a_key_pinned_to_an_agent_reviews_only_that_agent(api, run):
    run.report(run.call("search_web"))
    run.close()
    other = api.with_key("auditor", tenantId=api.tenant, agent="researcher")
    stats = other.get("/stats")
    assert stats["decisions"] == stats["tools"] == other.items("/admin/audit") == []
    assert other.items("/events") == []
