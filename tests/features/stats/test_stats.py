from tests.support.api import call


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


def test_stats_keep_to_an_agent_a_prompt_or_a_model(api):
    api.run(model="m1", promptVersion="p@1").call("search_web")
    api.run(model="m1").call("wire_money")
    api.run(agent="researcher").call("search_web")

    def counted(**only):
        stats = api.get("/stats", tenantId=api.tenant, **only)
        totals = [
            sum(each[d] for each in stats["decisions"]) for d in ("allow", "deny", "escalate")
        ]
        return [*totals, stats["costUsdPerRun"]["count"], len(stats["approvals"])]

    assert counted(model="m1") == [1, 0, 1, 2, 1]
    assert counted(model="m1", promptVersion="p@1") == [1, 0, 0, 1, 0]
    assert counted(agent="researcher") == [0, 1, 0, 1, 0]
