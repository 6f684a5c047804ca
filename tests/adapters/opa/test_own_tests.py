import pytest

from control_plane.adapters.opa import workbench
from control_plane.policy.engine import Question

LIMITS = """\
package esclusa.rules.tool.limits

amount := input.call.arguments.amount

deny contains {"code": "é", "message": "m"} if amount == 1
deny contains {"code": "b", "message": sprintf("%v", [amount])} if { amount > data.limit }
escalate contains {"code": "c", "message": "m", "role": "r"} if {
	not amount != 3
} { amount == 4 }
flag contains {"code": "d", "message": "m"} if {
	some n in [10]
	n / amount == 2
}
"""
FACTS = """\
package esclusa.rules.result.facts

remember := {"a": 1} if input.result.status == "success" else := {"b": 1}

flag contains {"code": "always", "message": "m"}
"""
SLOW = "test_slow if { some i in numbers.range(1, 9999); some j in numbers.range(1, 9999); i < -j }"


def with_amount(amount):
    return Question(["tool.schema", "tool.limits"], {"call": {"arguments": {"amount": amount}}})


def fired(report):
    return [(rule.rule, rule.line) for rule in report.rules if rule.fired]


@pytest.fixture
def report_on(engines, bundle_of):
    def report_on(tests="", questions=(), rules=LIMITS):
        files = {
            "rules/own.rego": rules,
            "rules/own_test.rego": f"package own_test\n{tests}\n",
            "data.yaml": "limit: 100",
        }
        return engines.test(bundle_of(files), questions)

    return report_on


def test_every_kind_of_test_is_reported_under_the_users_file_and_line(report_on):
    expected = {
        "test_data if data.limit == 100": None,
        'test_data if { print("saw", 2); false }': "It is not true. It printed: saw 2",
        "todo_test_later if true": "marked todo_",
        "test_function(x) if x": "used as reference",
        "test_number := 3": "It is not true.",
        'test_cases[name] if { some name, n in {"a": 1, "b": 2}; n == 1 }': "not true for b.",
        "test_no_cases[name] if some name in []": "no cases",
        'test_good_cases[name] if some name in ["a"]': None,
        "group.test_inside if true": None,
        "test_conflict if {1: n | some n in [1, 2]}": "rules/own_test.rego:11: object keys",
    }
    tests = report_on("\n".join(expected)).tests
    assert [(test.file, test.line) for test in tests] == [
        ("rules/own_test.rego", line) for line in range(2, 12)
    ]
    for test, failure in zip(tests, expected.values(), strict=True):
        assert failure in test.failure if failure else test.failure is None


def test_a_test_beside_the_rules_runs_too(report_on):
    [test] = report_on(rules=LIMITS + "test_here if false\n").tests
    assert (test.file, test.line, test.failure) == ("rules/own.rego", 14, "It is not true.")


def test_an_error_that_would_deny_in_a_gateway_fails_the_test(report_on):
    flags = "data.esclusa.rules.tool.limits.flag with input.call.arguments.amount as"
    report = report_on(f"test_zero if set() == {flags} 0\ntest_five if {flags} 5")
    zero, five = report.tests
    assert zero.failure.startswith("rules/own.rego:12: div: divide by zero")
    assert five.failure is None
    assert fired(report) == [("flag", 10)]


def test_a_slow_test_fails_alone(report_on, monkeypatch):
    monkeypatch.setattr(workbench, "SECONDS_EACH", 1)
    slow, quick = report_on(f"{SLOW}\ntest_quick if true").tests
    assert (slow.failure, quick.failure) == ("It ran out of time.", None)


def test_running_out_of_time_altogether_is_a_failure(report_on, monkeypatch):
    monkeypatch.setattr(workbench, "SECONDS_IN_ALL", 0.2)
    [test] = report_on(SLOW).tests
    assert "did not finish" in test.failure


def test_a_rule_that_was_only_tried_has_not_fired(report_on):
    report = report_on(questions=[with_amount(50)])
    assert [(rule.policy, rule.file, rule.line, rule.fired) for rule in report.rules] == [
        ("tool.limits", "rules/own.rego", line, False) for line in (5, 6, 7, 9, 10)
    ]


@pytest.mark.parametrize(
    ("amount", "body"),
    [(1, ("deny", 5)), (101, ("deny", 6)), (3, ("escalate", 7)), (4, ("escalate", 9))],
)
def test_each_body_fires_on_its_own(report_on, amount, body):
    assert fired(report_on(questions=[with_amount(amount)])) == [body]


def test_an_else_and_a_rule_without_conditions_are_bodies(report_on):
    question = Question(["result.facts"], {"result": {"status": "failed"}})
    report = report_on(questions=[question], rules=FACTS)
    assert [rule.fired for rule in report.rules] == [False, True, True]


def test_a_question_that_errs_and_a_test_that_fails_spoil_nothing(report_on):
    report = report_on("test_no if false", [with_amount(n) for n in (1, 0, 5)])
    assert fired(report) == [("deny", 5), ("flag", 10)]
