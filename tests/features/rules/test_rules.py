from tests.support.api import Api


def play(api):
    run, finance = api.run(), api.approver("finance")
    for amount, verdict in ((150, "approve"), (160, "approve"), (170, "reject")):
        finance.decide(run.call("issue_refund", f"c{amount}", amount=amount), verdict)
        run.call("issue_refund", f"c{amount}", amount=amount)
    api.run().call("wire_money")
    for call_id, was_right in (("c150", True), ("c150", False), ("c170", True)):
        run.grade("ruling", was_right, callId=call_id)
    run.on(api.with_key("agent", tenantId=api.tenant)).grade("ruling", False, callId="c160")


def test_a_rule_is_credited_with_its_holds_their_overrides_and_their_grades(api):
    play(api)
    api.run(agent="nobody").call("shell")

    busiest, *others = api.get("/stats/rules", tenantId=api.tenant)["rules"]

    assert busiest == {
        "policy": "tool.approval",
        "code": "approval_required",
        "effect": "escalate",
        "fired": 4,
        "runs": 2,
        "subjects": [{"name": "issue_refund", "count": 3}, {"name": "wire_money", "count": 1}],
        "approved": 2,
        "rejected": 1,
        "overrideRate": 2 / 3,
        "graded": 2,
        "wrong": 1,
        "falseHoldRate": 0.5,
    }
    assert {(r["code"], r["fired"], r["falseHoldRate"]) for r in others} == {
        ("approval_rejected", 1, None),
        ("unknown_agent", 1, None),
    }
    assert api.get("/stats/rules", tenantId=api.tenant, includeOwn=True)["rules"][0]["wrong"] == 2


def test_the_command_prints_the_table(served, esclusa):
    play(api := Api(served.http))
    printed = " ".join(esclusa("rules", "--tenant", api.tenant).split())
    assert "escalate 4 2 2 of 3 (67%) 1 of 2 (50%) issue_refund (3), wire_money (1)" in printed
