import pytest

from tests.support.api import Api, codes
from tests.support.gateway import POLICY, policy_directory, running

LARGE = {"order_id": "A-1", "amount": 250}

LEGAL = """package esclusa.rules.tool.legal
escalate contains {"code": "contract", "role": "legal", "message": "Legal must see it."} if {
	input.call.name == "wire_money"
}
escalate contains {"code": "night", "role": "finance", "message": "It is the night shift."} if {
	"night" in input.run.roles
}
"""
ANSWERS = """package esclusa.rules.final_answer.promises
escalate contains {"code": "promise", "role": "lead", "message": "It promises."} if {
	contains(input.answer.text, "guarantee")
}
"""


def status_of(api, check):
    return api.get(f"/approvals/{check['approval']['id']}")["status"]


def test_an_approval_is_asked_for_once_granted_and_used_once(api, run):
    held = run.call("issue_refund", "c1", **LARGE)
    assert run.call("issue_refund", "c2", **LARGE)["approval"] == held["approval"]
    assert run.trace()["finalStatus"] == "needs_approval"

    assert api.approver("finance", name="desk-1").decide(held).status_code == 200
    allowed = run.call("issue_refund", "c3", order_id="A-1", amount=250.0)
    assert (allowed["decision"], status_of(api, held)) == ("allow", "used")

    run.report(allowed, "failed")
    trace = run.trace()
    assert [d["acceptedBy"] for d in trace["modelDecisions"]] == ["policy", "policy", "human"]
    rulings = [check for check in trace["policyChecks"] if check["boundary"] == "approval"]
    assert [check["decision"] for check in rulings] == ["escalate", "allow"]
    assert "desk-1" in rulings[1]["reasons"][0]["message"]
    assert [made["result"] for made in trace["toolCalls"]] == ["failed"]
    assert run.call("issue_refund", **LARGE)["approval"]["id"] != held["approval"]["id"]


def test_an_approval_is_for_one_run_tool_and_amount(api, run):
    api.approver("finance").decide(run.call("issue_refund", **LARGE))
    assert run.call("issue_refund", order_id="A-1", amount=251)["decision"] == "escalate"
    assert run.call("wire_money", **LARGE)["decision"] == "escalate"
    assert api.run().call("issue_refund", **LARGE)["decision"] == "escalate"
    assert run.call("issue_refund", **LARGE)["decision"] == "allow"


def test_an_approval_binds_to_what_was_masked_too(api, run):
    api.approver("finance").decide(run.call("wire_money", password="first-secret"))
    assert run.call("wire_money", password="other-secret")["decision"] == "escalate"


def test_the_approver_sees_the_action_the_reasons_the_goal_and_the_evidence(api, run):
    run.step(goal="Refund A-1.", userMessages=["It broke."])
    run.report(run.call("get_order", "c1", order_id="A-1"), output={"total": 250})
    held = run.call("issue_refund", **LARGE)
    finance = api.approver("finance")
    [listed] = finance.items("/approvals", status="pending", role="finance")
    shown = finance.get(f"/approvals/{listed['id']}", wait=0.01)
    assert (shown["proposal"]["arguments"], shown["goal"]) == (LARGE, "Refund A-1.")
    assert shown["reasons"] == held["reasons"]
    assert [(item["source"], item["text"]) for item in shown["evidence"]] == [
        ("user", "It broke."),
        ("tool:c1", '{"total": 250}'),
    ]


def test_only_someone_else_who_holds_the_role_decides_and_only_once(gateway, api, run):
    held = run.call("wire_money")
    refused = [
        api,
        api.approver("legal"),
        api.approver("finance", name="User:42"),
        api.with_key("agent"),
        Api(gateway.http).approver("finance"),
    ]
    assert [key.decide(held).status_code for key in refused] == [403, 403, 403, 403, 404]
    finance = api.approver("finance")
    assert [finance.decide(held, d).status_code for d in ("approve", "reject")] == [200, 409]


def test_a_rejection_stands_for_the_run_with_its_reason(gateway, api, run):
    api.approver("finance").decide(run.call("wire_money"), "reject", "No invoice.")
    gateway.clock.advance(hours=2)
    again = run.call("wire_money")
    assert codes(again) == ["approval_rejected"]
    assert "No invoice." in again["reasons"][0]["message"]
    assert len(api.items("/approvals")) == 1
    assert run.trace()["finalStatus"] == "policy_blocked"


@pytest.mark.parametrize("granted", [True, False])
def test_an_approval_expires(gateway, api, run, granted):
    held, finance = run.call("wire_money"), api.approver("finance")
    if granted:
        finance.decide(held)
    gateway.clock.advance(hours=1)
    assert [item["id"] for item in api.items("/approvals", status="expired")] == [
        held["approval"]["id"]
    ]
    assert run.trace()["toolCalls"][0]["result"] == "denied"
    assert finance.decide(held).status_code == 409
    assert run.call("wire_money")["approval"]["id"] != held["approval"]["id"]


def test_a_granted_call_is_judged_afresh_and_a_switch_beats_it(api, run):
    held = run.call("issue_refund", **LARGE)
    api.approver("finance").decide(held)
    api.switch("tool", "issue_refund")
    assert codes(run.call("issue_refund", **LARGE)) == ["kill_switch"]
    api.lift("tool", "issue_refund")
    for _ in range(8):
        api.run().call("issue_refund", amount=100)
    assert codes(run.call("issue_refund", **LARGE)) == ["budget_exceeded"]
    assert status_of(api, held) == "approved"


def test_a_memory_write_is_approved_by_its_content(api, run):
    api.approver("reviewer").decide(run.remember("Likes tea.", sources=["web/a"]))
    assert run.remember("Likes gin.", sources=["web/a"])["decision"] == "escalate"
    decisions = [run.remember("Likes tea.", sources=["web/a"])["decision"] for _ in range(2)]
    assert decisions == ["allow", "escalate"]


def test_closing_a_run_withdraws_its_approvals(api, run):
    held = run.call("wire_money")
    assert run.close().json()["finalStatus"] == "failed"
    assert status_of(api, held) == "withdrawn"
    assert api.approver("finance").decide(held).status_code == 409


def test_own_rules_escalate_role_by_role_and_only_what_was_seen_is_lifted(sqlite, tmp_path):
    with running(sqlite, policy_directory(tmp_path / "p", legal=LEGAL, answers=ANSWERS)) as gateway:
        api, asked = gateway.api, []
        run, anyone = api.run(roles=None), api.approver("finance", "legal", "lead")
        while (check := run.call("wire_money"))["decision"] == "escalate":
            asked.append(check["approval"]["role"])
            anyone.decide(check)
        assert (asked, check["decision"]) == (["legal", "finance"], "allow")

        run.step(roles=["support"])
        anyone.decide(run.call("issue_refund", **LARGE))
        run.step(roles=["support", "night"])
        assert codes(run.call("issue_refund", **LARGE)) == ["night"]

        anyone.decide(run.answer("We guarantee it."))
        assert run.answer("We guarantee it all.")["decision"] == "escalate"
        assert run.answer("We guarantee it.")["decision"] == "allow"


def test_a_tool_redefined_while_an_approval_waits_is_asked_about_again(database, tmp_path):
    stricter = (POLICY / "esclusa.yaml").read_text().replace("{amount: 100}", "{amount: 50}")
    with running(database) as gateway:
        api, run = gateway.api, gateway.api.run()
        held = run.call("issue_refund", **LARGE)
        gateway.deploy(policy_directory(tmp_path / "p", stricter))
        api.approver("finance").decide(held)

        again = run.call("issue_refund", **LARGE)
        assert "above 50" in again["reasons"][0]["message"]
        assert (status_of(api, held), status_of(api, again)) == ("withdrawn", "pending")


def test_a_late_decision_is_told_who_decided_and_why(api, run):
    held = run.call("wire_money")
    api.approver("finance", name="desk").decide(held, "reject", "Wrong account.")
    late = api.approver("finance").decide(held).json()
    assert (late["status"], late["decidedBy"], late["decisionReason"]) == (
        409,
        "desk",
        "Wrong account.",
    )
    assert "desk rejected it" in late["detail"]


def test_settled_approvals_are_listed_by_when_they_were_settled(api):
    first, second, third, _waiting = (api.run().call("wire_money") for _ in range(4))
    finance = api.approver("finance")
    for held in (second, third, first):
        finance.decide(held)
    page = api.get("/approvals", tenantId=api.tenant, settled="any", limit=2)
    rest = api.items("/approvals", settled="any", cursor=page["nextCursor"])
    listed = [each["id"] for each in page["items"] + rest]
    assert listed == [held["approval"]["id"] for held in (first, third, second)]
