from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import call, codes
from tests.support.gateway import POLICY, policy_directory, running

RULES = {
    "orders": """package esclusa.rules.result.orders
remember[sprintf("order/%s", [input.call.arguments.order_id])] := input.result.output if {
	input.call.name == "get_order"
	input.result.status == "success"
}
remember["n"] := to_number(input.result.output) if input.call.name == "shell"
""",
    "refunds": """package esclusa.rules.tool.refunds
deny contains {"code": "over_total", "message": "Refund at most the total."} if {
	input.call.name == "issue_refund"
	not within_total
}
flag contains {"code": "round", "message": "A round sum."} if input.call.arguments.amount == 50
within_total if {
	order := input.run.facts[sprintf("order/%s", [input.call.arguments.order_id])]
	input.call.arguments.amount <= order.total
}
""",
    "broken": """package esclusa.rules.tool.broken
deny contains {"code": "big", "message": "Too big."} if {
	input.run.goal == "error"
	to_number(input.run.goal) > 5
}
deny contains lower("Just a string") if input.run.goal == "malformed"
escalate contains {lower("CODE"): "c", "message": "For whom?"} if input.run.goal == "roleless"
deny contains {"code": "never", "message": "Never."} if {
	input.run.goal == "runaway"
	some a in numbers.range(1, 30000)
	some b in numbers.range(1, 30000)
	a + b < 0
}
""",
    "trial": """package esclusa.rules.tool.trial
deny contains {"code": "would_deny", "message": "No mail."} if input.call.name == "send_email"
deny contains {"code": "big", "message": "Too big."} if {
	input.run.goal == "observed error"
	to_number(input.run.goal) > 5
}
""",
}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    manifest = (POLICY / "esclusa.yaml").read_text() + "observe: [tool.trial]\n"
    directory = policy_directory(folder / "policy", manifest, **RULES)
    with running(f"sqlite:///{folder}/esclusa.db", directory, max_facts_bytes=200) as own:
        yield own


def look_up(run, order_id, output):
    return run.report(run.call("get_order", order_id=order_id), output=output)


def test_a_rule_reads_the_newest_fact_that_another_remembered(run):
    assert codes(run.call("issue_refund", order_id="A-1", amount=50)) == ["over_total"]
    look_up(run, "A-1", {"total": 10})
    look_up(run, "A-1", '{"total": 80}')
    assert codes(run.call("issue_refund", order_id="A-1", amount=81)) == ["over_total"]
    allowed = run.call("issue_refund", order_id="A-1", amount=50)
    assert (allowed["decision"], codes(allowed, "flag")) == ("allow", ["round"])


def test_a_full_map_of_facts_denies_the_step_evicts_nothing_and_keeps_the_result(run):
    look_up(run, "A-1", {"total": 80})
    assert codes(look_up(run, "A-2", {"total": 80, "notes": "x" * 200})) == ["policy_error"]
    assert run.trace()["toolCalls"][1]["result"] == "success"
    assert run.call("issue_refund", order_id="A-1", amount=5)["decision"] == "allow"


def test_an_error_while_remembering_denies_the_whole_step(run):
    result = {"callId": run.call("shell")["callId"], "status": "success", "output": "ten"}
    reply = run.step(toolResults=[result], toolCalls=[call("search_web")])
    assert codes(reply) == codes(reply["checks"][0]) == ["policy_error"]
    assert run.trace()["toolCalls"][0]["result"] == "success"


@pytest.mark.parametrize("goal", ["error", "malformed", "roleless", "runaway"])
def test_a_rule_that_fails_denies_by_name_and_can_be_bypassed(api, goal):
    run = api.run(goal=goal)
    for check in run.step(toolCalls=[call("search_web")] * 2)["checks"]:
        assert [(r["policy"], r["code"]) for r in check["reasons"]] == [
            ("tool.broken", "policy_error")
        ]
    assert api.run().call("search_web")["decision"] == "allow"
    api.switch("policy", "tool.broken", mode="bypass")
    assert run.call("search_web")["decision"] == "allow"


def test_an_observed_policy_only_flags_even_when_it_fails(api):
    for goal, flag in (("", "would_deny"), ("observed error", "policy_error")):
        check = api.run(goal=goal).call("send_email")
        assert (check["decision"], codes(check, "flag")) == ("allow", [flag])


def test_a_failing_step_does_not_fail_those_that_share_its_query(api):
    goals = ["", "error"] * 10
    with ThreadPoolExecutor(len(goals)) as threads:
        checks = threads.map(lambda goal: api.run(goal=goal).call("search_web"), goals)
    assert [check["decision"] for check in checks] == ["allow", "deny"] * 10
