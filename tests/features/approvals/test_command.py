import pytest

from tests.support.api import Api, codes


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture
def finance(esclusa, api):
    return esclusa.using(ESCLUSA_KEY=api.approver("finance").key)


def test_the_approver_sees_the_whole_action_and_its_grounds(finance, api):
    run, memo = api.run(goal="Pay the supplier"), "long " * 1000 + "end"
    run.step(userMessages=["Pay it."], retrieval=[{"source": "web/bill", "content": "Owed: 9."}])
    shown = finance("approvals", "show", run.call("wire_money", memo=memo)["approval"]["id"])
    for expected in (memo, "always needs approval", "Pay the supplier", "Pay it.", "59m"):
        assert expected in shown
    assert "(untrusted) web/bill: Owed: 9." in shown


def test_approving_lets_the_call_through_and_empties_the_inbox(finance, run):
    approval_id = run.call("wire_money")["approval"]["id"]
    assert approval_id in finance("approvals", "list")
    assert "approved" in finance("approvals", "approve", approval_id)
    assert run.call("wire_money")["decision"] == "allow"
    assert approval_id not in finance("approvals", "list")
    assert approval_id in finance("approvals", "list", "--status", "all")
    assert "already used" in finance.fails("approvals", "approve", approval_id)


def test_a_rejections_reason_reaches_the_model(finance, run):
    finance("approvals", "reject", run.call("wire_money")["approval"]["id"], "--reason", "Fraud")
    check = run.call("wire_money")
    assert codes(check) == ["approval_rejected"]
    assert "Fraud" in check["reasons"][0]["message"]
