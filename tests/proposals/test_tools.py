import pytest

from tests.support.api import call, codes


def test_a_denial_records_its_version_boundary_and_reason(run):
    reply = run.step(toolCalls=[call("drop_database")])
    trace = run.trace()
    [check] = trace["policyChecks"]
    assert (check["boundary"], check["decision"]) == ("tool", "deny")
    assert check["policyVersion"] == reply["policyVersion"]
    assert [(r["policy"], r["code"]) for r in check["reasons"]] == [
        ("tool.permission", "not_permitted")
    ]
    assert trace["finalStatus"] == "policy_blocked"
    assert "may not call drop_database" in trace["stopReason"]


def test_an_unknown_tool_is_denied_with_the_near_miss_and_the_worst_authority(run):
    check = run.call("get_ordr")
    assert codes(check) == ["unknown_tool"]
    assert "Did you mean get_order?" in check["reasons"][0]["message"]
    assert run.trace()["toolCalls"][0]["authority"] == "execute"


@pytest.mark.parametrize(
    "arguments",
    [
        {"amount": "9,999"},
        {"amount": None},
        {"amount": [9999]},
        {"amount": float("nan")},
        {"amount": True},
        {"amount": -5},
        {"amount": 10**400},
        {"amount": 5, "note": "\ud83d"},
        {},
        "{oops",
        "",
        '{"amount": NaN}',
        '{"amount": 1e999}',
        '{"amount": 9999, "amount": 5}',
        "[" * 5000,
        None,
        [5],
    ],
    ids=lambda arguments: ascii(arguments)[:30],
)
def test_whatever_the_model_got_wrong_is_a_recorded_deny(run, arguments):
    check = run.check(toolCalls=[{"name": "issue_refund", "arguments": arguments}])
    assert codes(check) == ["invalid_arguments"]
    [decision] = run.trace()["modelDecisions"]
    assert (decision["acceptedBy"], decision["accepted"]) == ("schema", False)


def test_a_key_repeated_inside_an_arguments_object_is_denied_and_both_values_are_kept(api, run):
    run.step()
    body = f"""{{"runId": "{run.id}", "tenantId": "{api.tenant}",
        "toolCalls": [{{"name": "issue_refund", "arguments": {{"amount": 9999, "amount": 5}}}}]}}"""
    assert codes(api.ok("POST", "/evaluate", body)["checks"][0]) == ["invalid_arguments"]
    assert run.trace()["toolCalls"][0]["arguments"] == '{"amount": 9999, "amount": 5}'


def test_a_schema_failure_ends_the_check_and_says_what_would_do(run):
    [reason] = run.call("issue_refund", order_id=7, amount=5000)["reasons"]
    assert reason["policy"] == "tool.schema"
    assert all(word in reason["message"] for word in ("order_id", "7", "string"))


def test_arguments_as_a_string_are_the_same_call_as_the_object(run):
    as_text = run.check(toolCalls=[{"name": "issue_refund", "arguments": '{"amount": 80.0}'}])
    assert as_text["decision"] == "allow"
    assert codes(run.call("issue_refund", amount=80)) == ["duplicate_call"]


@pytest.mark.parametrize(
    ("action", "decision", "authority"),
    [
        ("get", "allow", "read"),
        ("delete", "escalate", "write"),
        ("close", "deny", "write"),
        ("purge", "deny", "write"),
        (["get"], "deny", "write"),
    ],
)
def test_each_operation_has_its_own_rules(run, action, decision, authority):
    check = run.call("manage_ticket", action=action)
    assert (check["decision"], run.trace()["toolCalls"][0]["authority"]) == (decision, authority)
    assert codes(check, "deny") == (["not_permitted"] if decision == "deny" else [])


def test_a_tenant_argument_must_be_the_runs_tenant(api, run):
    assert run.call("export", account=api.tenant)["decision"] == "allow"
    assert codes(run.call("export", account="globex")) == ["tenant_mismatch"]
    assert codes(run.call("export")) == ["tenant_mismatch"]


def test_each_check_binds_on_its_own_in_the_order_of_the_checkpoints(run):
    reply = run.step(
        finalAnswer={"text": "Hi."},
        memoryWrites=[{"content": "Likes tea."}],
        toolCalls=[call("wire_money"), call("drop_database"), call("search_web")],
        retrieval=[{"source": "web/a"}],
    )
    assert reply["decision"] == "deny"
    assert [(check["boundary"], check["decision"]) for check in reply["checks"]] == [
        ("retrieval", "allow"),
        ("tool", "escalate"),
        ("tool", "deny"),
        ("tool", "allow"),
        ("memory", "allow"),
        ("final_answer", "allow"),
    ]


def test_a_denied_call_asks_nobody_for_approval(api):
    check = api.run(roles=[]).call("issue_refund", amount=500)
    assert codes(check) == ["not_permitted"]
    assert api.items("/approvals") == []
