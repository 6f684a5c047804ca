"""A whole policy on trial."""

import pytest

from tests.support.api import call, codes
from tests.support.gateway import POLICY, policy_directory, running

RULES = {
    "orders": """package esclusa.rules.result.orders
remember["order"] := input.result.output if input.call.name == "get_order"
remember["n"] := to_number(input.result.output) if input.call.name == "shell"
""",
    "refunds": """package esclusa.rules.tool.refunds
deny contains {"code": "over_total", "message": "Refund at most the total."} if {
	input.call.name == "issue_refund"
	not input.call.arguments.amount <= object.get(input.run.facts, ["order", "total"], 0)
}
flag contains {"code": "round", "message": "A round sum."} if input.call.arguments.amount == 50
""",
}


def observing(folder, *patterns):
    manifest = (POLICY / "esclusa.yaml").read_text() + f"observe: {list(patterns)}\n"
    return policy_directory(folder / "policy", manifest, **RULES)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    directory = observing(tmp_path_factory.mktemp("trial"), "*")
    with running(new_database(), directory, max_facts_bytes=200) as own:
        yield own


def found(ruling):
    return {reason["code"]: reason.get("wouldBe") for reason in ruling["reasons"]}


def look_up(run, **order):
    return run.report(run.call("get_order", order_id="A-1"), output=order)


def refund(run, amount):
    return run.call("issue_refund", order_id="A-1", amount=amount)


def test_findings_say_what_they_would_be_and_facts_still_feed_them(api, run):
    look_up(run, total=200)
    checks = [refund(run, amount) for amount in (50, 150, 201)]
    assert {check["decision"] for check in checks} == {"allow"}
    assert [found(check) for check in checks] == [
        {"round": None},
        {"approval_required": "escalate"},
        {"over_total": "deny", "approval_required": "escalate"},
    ]
    assert not api.items("/approvals")


def test_malformed_arguments_are_blamed_on_the_schema_alone(run):
    check = refund(run, "many")
    assert (check["decision"], found(check)) == ("allow", {"invalid_arguments": "deny"})


def test_a_rule_that_fails_or_remembers_too_much_stops_nothing(run):
    for reply in (run.report(run.call("shell"), output="ten"), look_up(run, notes="x" * 200)):
        assert (reply["decision"], found(reply)) == ("allow", {"policy_error": "deny"})


def test_what_is_no_policy_stays_enforced(api, run):
    assert refund(run, 5)["decision"] == "allow"
    assert codes(refund(run, 5)) == ["duplicate_call"]
    assert codes(run.call("no_such_tool")) == ["unknown_tool"]
    assert codes(run.retrieve("orders/1", tenantId="other")) == ["tenant_mismatch"]
    assert codes(run.step(userOrEvent="user:7", toolCalls=[call("shell")])) == ["identity_changed"]
    api.switch("tool", "issue_refund")
    assert codes(refund(run, 6)) == ["kill_switch"]


@pytest.mark.parametrize(
    ("patterns", "decision"), [(["result.*"], "allow"), (["result.orders"], "deny")]
)
def test_only_a_policy_that_is_named_in_full_remembers_nothing(
    sqlite, tmp_path, patterns, decision
):
    with running(sqlite, observing(tmp_path, *patterns, "tool.schema")) as gateway:
        run = gateway.api.run()
        look_up(run, total=80)
        assert refund(run, 10)["decision"] == decision
        assert "invalid_arguments" in codes(refund(run, -1))
