import asyncio
import json

import pytest

from control_plane.adapters.opa.binary import find_opa
from control_plane.adapters.opa.entry import entry_module
from control_plane.adapters.opa.modules import served_modules
from control_plane.policy.engine import Question, RuleError
from tests.support.api import codes
from tests.support.gateway import policy_directory, running

MOST = 2**63 - 1
EXPRESSIONS = {
    "sum": "sum(n)",
    "set": "sum({each | some each in n})",
    "text": "sum([to_number(each) | some each in n])",
    "library": "totals.of(n)",
    "plus": "n[0] + n[1]",
    "minus": "n[0] - n[1]",
    "sets": "{n[0], n[1]} - {n[1]}",
    "rem": "n[0] % n[1]",
    "bits": "bits.and(n[0], n[1])",
    "date": "time.add_date(0, 0, 0, n[0])",
    "ids": "max(n)",
}
RULE = """package esclusa.rules.tool.{}
{}
flag contains value if {{
	n := input.call.arguments.n
	value := {}
}}
"""
FILES = {
    f"{name}.rego": RULE.format(name, "import data.totals" * (name == "library"), expression)
    for name, expression in EXPRESSIONS.items()
} | {
    "totals.rego": "package totals\nof(n) := data.deeper.of(n)\n",
    "deeper.rego": "package deeper\nof(n) := sum(n)\n",
}


@pytest.fixture(scope="module")
def compute(engines, bundle_of):
    with asyncio.Runner() as runner:
        engine = runner.run(engines.start(bundle_of(FILES)))

        def compute(name, numbers):
            question = Question([f"tool.{name}"], {"call": {"arguments": {"n": numbers}}})
            output = runner.run(engine.ask([question], 10))[0].outputs
            return output[f"tool.{name}"]["flag"][0]

        yield compute
        runner.run(engine.close())


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("sum", [MOST, MOST]),
        ("sum", [-MOST, -2]),
        ("sum", [10**16] * 1000),
        ("sum", [1e30, 5000, -1e30]),
        ("set", [MOST, 1]),
        ("text", [str(MOST), "1"]),
        ("library", [MOST, 1]),
        ("plus", [10**30, 5000]),
        ("plus", [10**30 + 5000, -(10**30)]),
        ("minus", [10**30 + 5000, 10**30]),
        ("rem", [10**30 + 7, 10]),
        ("bits", [10**30 + 1, 1]),
        ("date", [2**62]),
    ],
)
def test_what_opa_would_get_wrong_is_an_error(compute, name, numbers):
    with pytest.raises(RuleError, match=r"\.rego:\d+: [\w.]+: the numbers are too large"):
        compute(name, numbers)


@pytest.mark.parametrize(
    ("name", "numbers", "result"),
    [
        ("sum", [], 0),
        ("sum", [0.1, 0.2], 0.3),
        ("sum", [MOST - 1, 1], MOST),
        ("library", [1, -3], -2),
        ("plus", [MOST, MOST], 2 * MOST),
        ("plus", [2 * 10**19, 5 * 10**18], 25 * 10**18),
        ("minus", [MOST, MOST - 1], 1),
        ("sets", [1, 2], [1]),
        ("rem", [2**64 - 1, 10], 5),
        ("bits", [2**64 - 1, 6], 6),
        ("date", [1], 86_400 * 10**9),
        ("ids", [2**64 - 1, 2**64 - 2], 2**64 - 1),
    ],
)
def test_what_it_gets_right_is_unchanged(compute, name, numbers, result):
    assert compute(name, numbers) == result


def test_another_error_in_a_checked_builtin_still_names_its_line(compute):
    with pytest.raises(RuleError, match=r"^plus\.rego:5: plus: operand 2 must be number"):
        compute("plus", [1, "2"])


def test_only_a_policy_that_reaches_such_a_builtin_is_checked(bundle_of):
    entry = entry_module(served_modules(find_opa(None), bundle_of(FILES)))
    checked = {line.split('"')[1] for line in entry.splitlines() if " as checked_" in line}
    assert checked == {f"tool.{name}" for name in EXPRESSIONS if name != "ids"}


def test_every_checked_function_compiles(engines, bundle_of):
    calls = """[sum([1]), 1 + 1, 1 - 1, 1 % 1, bits.and(1, 1), bits.or(1, 1), bits.xor(1, 1),
        bits.lsh(1, 1), bits.rsh(1, 1), bits.negate(1), time.add_date(0, 0, 0, 0)]"""
    rule = f"package esclusa.rules.tool.each\nflag contains json.marshal({calls})\n"
    assert "tool.each" in engines.check(bundle_of({"each.rego": rule}))["tool"]


def test_a_total_that_wraps_round_is_never_allowed(sqlite, tmp_path):
    tool = {"authority": "read", "inputSchema": {"properties": {"amounts": {}, "account": {}}}}
    manifest = json.dumps({"agents": {"support": {"tools": ["pay"]}}, "tools": {"pay": tool}})
    rule = """package esclusa.rules.tool.cap
deny contains {"code": "over", "message": "Over."} if sum(input.call.arguments.amounts) > 100
"""
    with running(sqlite, policy_directory(tmp_path / "p", manifest, cap=rule)) as gateway:
        run = gateway.api.run()
        assert run.call("pay", amounts=[1, 2], account=2**64 - 1)["decision"] == "allow"
        assert codes(run.call("pay", amounts=[100, 1])) == ["over"]
        assert codes(run.call("pay", amounts=[MOST, MOST])) == ["policy_error"]
