import pytest

from control_plane.adapters.opa.binary import find_opa
from control_plane.adapters.opa.builtins import ALLOWED
from control_plane.adapters.opa.command import run_opa
from control_plane.domain.errors import BadPolicy

TOOL = "package esclusa.rules.tool.mine\n"
RESULT = "package esclusa.rules.result.mine\n"
DENY = "deny contains 1\n"

ORDERS = """package esclusa.rules.result.orders

remember[sprintf("order/%s", [input.call.arguments.order_id])] := input.result.output if {
	input.call.name == "get_order"
	input.result.status == "success"
}
"""
REFUNDS = """package esclusa.rules.tool.refunds

deny contains {"code": "over_total", "message": "Refund at most the total."} if {
	input.call.name == "issue_refund"
	not within_total
}

within_total if {
	order := input.run.facts[sprintf("order/%s", [input.call.arguments.order_id])]
	is_number(order.total)
	input.call.arguments.amount <= order.total
}
"""
REFUNDS_TEST = """package esclusa.rules.tool.refunds_test

import data.esclusa.rules.tool.refunds

test_unknown_order if count(refunds.deny) == 1 with input as {"call": {"name": "issue_refund"}}
"""


def test_policies_are_listed_by_boundary_without_tests_or_helpers(engines, bundle_of):
    files = {"a.rego": ORDERS, "b.rego": REFUNDS, "c.rego": REFUNDS_TEST, "d.rego": "package lib"}
    policies = engines.check(bundle_of(files))
    assert list(policies) == ["message", "retrieval", "tool", "result", "memory", "final_answer"]
    assert policies["result"] == ["result.orders"]
    assert policies["tool"] == sorted(policies["tool"])
    assert {"tool.approval", "tool.refunds"} <= set(policies["tool"])
    assert "tool.refunds_test" not in policies["tool"]


def test_sound_rego_is_not_mistaken_for_a_typo(engines, bundle_of):
    rules = """
deny contains name if { some name in ["x"]; input.call.arguments[name] > data.limits[name] }
deny contains 1 if input.call.arguments.action == input.run.facts.anything.at.all
deny contains $"{input.now}" if denied
denied if data.lib.either
"""
    files = {
        "a.rego": "# METADATA\n# title: Mine\n" + TOOL + rules,
        "a_more.rego": TOOL + "only_a_helper := 1",
        "b.rego": RESULT + "flag contains 1 if input.result.output.x",
        "c.rego": "package lib\neither if input.call.name\neither if input.memory.kind",
    }
    assert "tool.mine" in engines.check(bundle_of(files))["tool"]


@pytest.mark.parametrize(
    ("rego", "line", "error"),
    [
        (TOOL + "deny contains 1 if {\n x :=\n}", 4, "unexpected }"),
        (TOOL + "deny contains 1 if { unused := 1 }", 2, "unused"),
        (TOOL + "deny contains time.now_ns()", 2, "The time is input.now"),
        (TOOL + "deny contains http.send({})", 2, "uses the network"),
        (TOOL + "deny contains opa.runtime()", 2, "reads the environment"),
        (TOOL + "deny contains json.verify_schema({})", 2, "fetches references"),
        (TOOL + 'deny contains startwith("a", "b")', 2, "Did you mean startswith"),
        ("\npackage esclusa.rules.tools.mine\n" + DENY, 2, "Did you mean tool?"),
        ("package esclusa.rules.tool.budget\n" + DENY, 1, "is shipped"),
        ("package esclusa.lib.mine", 1, "is not a policy"),
        ("package esclusa\nrules.tool.budget.deny contains 1", 1, "is not a policy"),
        ("package esclusa.rules.tool.mine.deeper\n" + DENY, 1, "is not a policy"),
        ("package system.authz\nallow := true", 1, "belong to OPA"),
        ("package esclusa.rules.tool.provenance\n" + DENY, 1, "is shipped"),
        ("package esclusa.rules.final_answer.claims\n" + DENY, 1, "is shipped"),
        (TOOL + "allow := true", 1, "does nothing"),
        (TOOL + DENY + "denny contains 2", 3, "Did you mean deny?"),
        (TOOL + "deny if input.call.name", 2, "must be a set"),
        (TOOL + 'escalate["x"] if true', 2, "must be a set"),
        (TOOL + 'deny contains "no"', 2, "an object with code and message"),
        (TOOL + 'flag contains {"code": "c", "msg": "m"}', 2, "an object with message"),
        (TOOL + 'escalate contains {"code": "c", "message": "m"}', 2, "an object with role"),
        (TOOL + 'remember["a"] := 1', 2, "only at the result and message boundaries"),
        (RESULT + "remember contains 1", 2, "must be an object"),
        (RESULT + DENY, 2, "too late"),
        ("package mine\n" + DENY, 2, "would never take effect"),
        ("package esclusa.rules.tool.ab_test\n" + DENY, 2, "ends in _test"),
        (TOOL + "deny contains 1 if not input.call.argumnts", 2, "Did you mean arguments?"),
        (TOOL + "deny contains input.call.arguments.amuont", 2, "Did you mean amount?"),
        (TOOL + "deny contains c.nme if c := input.call", 2, "Did you mean name?"),
        (TOOL + "deny contains input.tool.approval.rol", 2, "Did you mean role?"),
        (TOOL + "deny contains input.memory.kind", 2, "there is no memory here"),
        ("package lib\nkind := input.memory.knd", 2, "Did you mean kind"),
    ],
)
def test_rego_that_would_fail_open_is_refused_at_its_line(engines, bundle_of, rego, line, error):
    with pytest.raises(BadPolicy) as refused:
        engines.check(bundle_of({"rules/mine.rego": rego}))
    assert {mistake.file for mistake in refused.value.mistakes} == {"rules/mine.rego"}
    assert any(m.line == line and error in m.message for m in refused.value.mistakes)


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({"a.rego": "package lib\nx := 1", "data.yaml": "lib: {x: 2}"}, "the data file sets it"),
        (
            {"a.rego": TOOL + "deny contains data.ab_test.x", "b.rego": "package ab_test\nx := 1"},
            "never loaded",
        ),
        (
            {"a.rego": TOOL + "deny contains input.call.arguments.amount", "esclusa.yaml": "{}"},
            "no tool's inputSchema declares amount",
        ),
    ],
)
def test_files_that_disagree_are_refused(engines, bundle_of, files, error):
    with pytest.raises(BadPolicy, match=rf"^a\.rego:.*{error}"):
        engines.check(bundle_of(files))


def test_every_allowed_built_in_exists_and_is_deterministic():
    builtins = run_opa(find_opa(None), "capabilities", "--current")["builtins"]
    assert ALLOWED.issubset(each["name"] for each in builtins if not each.get("nondeterministic"))
