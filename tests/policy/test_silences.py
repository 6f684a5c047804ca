"""A policy that is not asked again must be one that would have said nothing again."""

import asyncio
import json
from itertools import product

import pytest

from control_plane.adapters.opa.engine import engines_for
from control_plane.decide.inquiry import Inquiry
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.read import read_directory
from control_plane.policy.engine import Question
from control_plane.settings import Settings
from tests.support.gateway import policy_directory

DENY = 'deny contains {"code": "no", "message": "No."} if'
WAYS_TO_READ = {
    "named": f"{DENY} input.call.arguments.amount == 7",
    "absent": f"{DENY} not input.call.arguments.amount",
    "typed": f"{DENY} is_boolean(input.call.arguments.amount)",
    "indexed": f'{DENY} {{ key := "amount"; input.call.arguments[key] == 7 }}',
    "whole": f'{DENY} object.get(input, ["call", "arguments", "amount"], 0) == 7',
    "assigned": f"{DENY} {{ told := input; told.call.arguments.amount == 7 }}",
    "imported": f"import input.call as made\n{DENY} made.arguments.amount == 7",
    "templated": f'{DENY} $"{{input.call.arguments.amount}}" == "7"',
    "helped": f"import data.helpers\n{DENY} helpers.is_seven",
    "helped_by_key": f'{DENY} {{ name := "is_seven"; data.helpers[name] }}',
    "replaced": f"{DENY} is_a with input.now as json.marshal(input.call.arguments)\n"
    'is_a if contains(input.now, "7")',
}
HELPERS = {
    "helpers.rego": "package helpers\nis_seven if data.deeper.amount == 7",
    "deeper.rego": "package deeper\namount := input.call.arguments.amount",
}
AMOUNTS = [1, 99.5, True, "7", None, 100, 100.0, 100.00001, 7, 2**63, 1e300, -1e300, [7]]
ARGUMENTS = [*({"amount": amount} for amount in AMOUNTS), {}, {"other": 1}]
APPROVALS = [None, {}, {"amount": 100}, {"amount": 2**63 - 1}, {"amount": 100, "other": 5}]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """For each input in turn: what the policy said by way of an inquiry, and if OPA was asked."""
    folder = policy_directory(tmp_path_factory.mktemp("silences") / "policy")
    own = {f"{n}.rego": f"package esclusa.rules.tool.{n}\n{r}" for n, r in WAYS_TO_READ.items()}
    for name, text in (own | HELPERS).items():
        (folder / name).write_text(text)
    engines = engines_for(Settings())
    bundle = compile_policy(read_directory(folder), engines).bundle

    async def compare(policy, input):
        question, asked = Question([policy], input), []

        async def ask(question, seconds):
            asked.append(question)
            return (await engine.ask([question], seconds))[0]

        def step():
            return (yield question)

        verdict = await Inquiry(ask, engine.silences, 60).conduct(step())
        [truth] = await engine.ask([question], 60)
        assert said(verdict.outputs) == said(truth.outputs), json.dumps(input)
        return bool(said(truth.outputs)), bool(asked)

    with asyncio.Runner() as loop:
        engine = loop.run(engines.start(bundle))
        yield lambda policy, inputs: [loop.run(compare(policy, each)) for each in inputs]
        loop.run(engine.close())


def said(outputs):
    return [findings for output in outputs.values() for findings in output.values() if findings]


def call_with(arguments, above=None, now="noon"):
    tool = {} if above is None else {"approval": {"above": above, "role": "finance"}}
    return {"now": now, "call": {"name": "refund", "arguments": arguments}, "tool": tool}


@pytest.mark.parametrize("way", WAYS_TO_READ)
def test_a_rule_objects_however_it_reads_its_input(verdicts, way):
    objected, asked = zip(*verdicts(f"tool.{way}", map(call_with, ARGUMENTS * 2)), strict=True)
    again = slice(len(ARGUMENTS), None)
    assert any(objected)
    assert asked[again] == objected[again]


def test_what_a_rule_does_not_read_makes_no_new_question(verdicts):
    inputs = [call_with({"amount": 3, "note": n}, now=n) for n in range(3)]
    assert [asked for _, asked in verdicts("tool.named", inputs)] == [True, False, False]


def test_the_approval_rule_is_asked_once_for_all_calls_within_their_thresholds(verdicts):
    inputs = [call_with(*each) for each in product(ARGUMENTS, APPROVALS)]
    assert any(objected for objected, _ in verdicts("tool.approval", inputs))
    within = [call_with({"amount": n}, {"amount": 100}) for n in range(10, 20)]
    assert not any(asked for _, asked in verdicts("tool.approval", within))
