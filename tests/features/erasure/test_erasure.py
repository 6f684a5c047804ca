import pytest

from tests.support.api import call, codes, unique
from tests.support.gateway import damage_in, everything_stored, policy_directory, running
from tests.support.processes import eventually

PER_USER = """
agents: {support: {tools: [pay]}}
tools: {pay: {authority: write, inputSchema: true, spends: {paid: amount}}}
budgets: [{counter: paid, limit: 10, per: user}]
"""


def eventful(api, secret):
    """A run with `secret` in every place that a user, a model or a tool can write to."""
    run = api.run(userOrEvent=f"user {secret}", goal=secret)
    reply = run.step(
        {"Idempotency-Key": run.id},
        userMessages=[secret],
        retrieval=[{"source": f"web/{secret}", "content": secret}, {"source": secret}],
        toolCalls=[
            call("issue_refund", "paid", key=f"refund {secret}", order_id=secret, amount=80),
            call("wire_money", to=secret),
            call("wire_money", to=secret, again=True),
            call("get_order", order_id=[secret]),
            call(secret),
        ],
        memoryWrites=[{"content": secret}],
        finalAnswer={
            "text": secret,
            "citations": [{"source": f"web/{secret}", "quote": f"{secret}!"}],
        },
    )
    run.step(
        goal=f"{secret}?", toolResults=[{"callId": "paid", "status": "unknown", "output": secret}]
    )
    api.approver("finance").decide(reply["checks"][3], "reject", secret)
    return run


def test_an_erased_run_keeps_its_shape_and_none_of_its_content(gateway, api):
    secret = unique("private")
    run = eventful(api, secret)
    before = run.trace()

    api.ok("DELETE", run.path, tenantId=api.tenant, reason="Request 118.")

    assert secret not in everything_stored(gateway.database)
    after = run.trace()
    assert (after["goal"], after["closed"], "erasedAt" in after) == ("[erased]", True, True)
    assert [c["decision"] for c in after["policyChecks"]] == [
        c["decision"] for c in before["policyChecks"]
    ]
    assert [approval["status"] for approval in after["approvals"]] == ["rejected", "withdrawn"]
    assert api.items("/runs", argument=secret) == api.items("/runs", user=f"user {secret}") == []
    assert api.items("/memory") == []
    erased, rejected = api.items("/admin/audit")[:2]
    assert (erased["type"], erased["reason"]) == ("run.erased", "Request 118.")
    assert (rejected["type"], rejected["reason"]) == ("approval.decided", "[erased]")
    assert damage_in(gateway.database) == []


def test_budgets_and_duplicates_outlive_an_erasure(gateway, api):
    run = eventful(api, "x")
    api.ok("DELETE", run.path)
    repeat = {"key": "refund x", "order_id": "x", "amount": 80}
    assert codes(api.run().call("issue_refund", **repeat)) == ["duplicate_call"]
    assert api.items("/admin/budgets")[0]["used"] == 80

    run.report({"callId": "paid"}, "failed", output="late")
    assert api.items("/admin/budgets")[0]["used"] == 0
    api.ok("DELETE", run.path)
    assert "output" not in run.trace()["toolCalls"][0]
    assert damage_in(gateway.database) == []


def test_erasing_a_user_erases_their_runs_and_resets_no_budget(database, tmp_path):
    with running(database, policy_directory(tmp_path / "p", PER_USER)) as gateway:
        api, name = gateway.api, unique("person")
        for user in (name, name, "someone else"):
            api.run(userOrEvent=user).call("pay", amount=5)
        assert api.items("/admin/budgets")[0]["holder"] == name
        order = {"user": name, "reason": "Asked."}
        assert api.request("POST", "/admin/erasures", order).status_code == 422

        assert api.ok("POST", "/admin/erasures", order | {"tenantId": api.tenant}) == {"runs": 2}

        assert name not in everything_stored(database)
        assert [use["holder"] for use in api.items("/admin/budgets")] == [
            "[erased]",
            "someone else",
        ]
        assert codes(api.run(userOrEvent=name).call("pay", amount=1)) == ["budget_exceeded"]


def test_a_deletion_path_erases_that_write_wherever_it_stands_and_nothing_else(gateway, api, run):
    secret, agent = unique("private"), api.with_key("agent", tenantId=api.tenant)
    api.approver("reviewer").decide(run.remember(secret, sources=["web/a"]))
    kept = run.remember(secret, sources=["web/a"])["classification"]
    run.remember("Likes tea.")
    api.run(userOrEvent="user:7").remember("Likes gin.")
    assert [m["content"] for m in agent.items("/memory", owner="user:42")] == ["Likes tea.", secret]

    for _ in range(2):
        agent.ok("DELETE", kept["deletionPath"])

    assert secret not in everything_stored(gateway.database)
    assert agent.get(kept["deletionPath"])["content"] == "[erased]"
    assert [m["content"] for m in agent.items("/memory", owner="user:42")] == ["Likes tea."]
    assert run.call("search_web")["decision"] == "allow"
    assert damage_in(gateway.database) == []


def test_old_runs_are_erased_by_their_last_activity(gateway, api):
    old, revived = api.run(goal="Old."), api.run(goal="Revived.")
    old.step(), revived.step()
    gateway.clock.advance(days=31)
    revived.step()
    order = {"olderThan": "30d", "tenantId": api.tenant, "reason": "Retention."}
    assert [api.ok("POST", "/admin/erasures", order)["runs"] for _ in range(2)] == [1, 0]
    assert [run.trace()["goal"] for run in (old, revived)] == ["[erased]", "Revived."]


def test_a_gateway_with_a_retention_erases_by_itself(database):
    with running(database) as gateway:
        gateway.clock.advance(days=-31)
        old = gateway.api.run(goal="Old.")
        old.step()
        gateway.clock.advance(days=2)
        recent = gateway.api.run(goal="Recent.")
        recent.step()
    with running(database, retention="30d") as gateway:
        eventually(lambda: gateway.api.get(old.path)["goal"] == "[erased]")
        assert gateway.api.get(recent.path)["goal"] == "Recent."


def test_erased_bytes_leave_the_sqlite_files(sqlite, tmp_path):
    with running(sqlite) as gateway:
        secret = unique("private")
        run = eventful(gateway.api, secret)

        def on_disk():
            return any(secret.encode() in f.read_bytes() for f in tmp_path.glob("*.db*"))

        assert on_disk()
        gateway.api.ok("DELETE", run.path)
        assert not on_disk()


@pytest.mark.parametrize("role", ["agent", "approver", "auditor"])
def test_only_an_admin_erases_a_run(api, run, role):
    run.step()
    assert api.with_key(role).request("DELETE", run.path).status_code == 403
