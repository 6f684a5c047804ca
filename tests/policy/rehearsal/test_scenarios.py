from pathlib import Path
from xml.etree import ElementTree

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"

STORY = """\
# Una devolución grande.
scenarios:
  - name: a large refund waits for finance
    steps:
      - send:
          agent: support
          roles: [support]
          toolCalls: [{callId: c1, name: get_order, arguments: {order_id: Ñ-1}}]
      - send:
          toolResults: [{callId: c1, status: success, output: {total: 300}}]
          toolCalls:
            - {name: issue_refund, arguments: {order_id: Ñ-1, amount: 400}}
            - &large {name: issue_refund, arguments: {order_id: Ñ-1, amount: 250}}
        expect:
          status: needs_approval
          checks: [{codes: [over_total]}, {decision: escalate}]
      - approve: finance
      - wait: 59m
      - send: {toolCalls: [*large]}
        expect: {decision: allow, flags: [approved]}
    finalStatus: running
"""


def with_story(directory, story=STORY):
    (directory / "refunds.scenario.yaml").write_bytes(story.encode())
    return directory


@pytest.mark.parametrize(
    "example", sorted(EXAMPLES.glob("*/esclusa.yaml")), ids=lambda p: p.parent.name
)
def test_each_example_passes_its_own_gate_with_every_rule_fired(esclusa, example):
    assert "0 failed" in esclusa("policy", "test", example.parent, "--min-coverage", 100)


@pytest.mark.parametrize(
    "story", [STORY, "\ufeff" + STORY.replace("\n", "\r\n")], ids=["clean", "windows"]
)
def test_a_scenario_plays_a_whole_run_and_counts_towards_coverage(esclusa, candidate, story):
    report = esclusa("policy", "test", with_story(candidate(), story), "--json")
    assert [test["failure"] for test in report["tests"]] == [None]
    assert [rule["fired"] for rule in report["rules"]] == [True, True]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "59m",
            "1h",
            ":19: a large refund waits for finance\n     step 5: expected allow, but got escalate",
        ),
        ("[over_total]", "[other]", "expected the codes [other], but got [over_total]"),
        ("approve: finance", "approve: legal", "no approval is waiting for legal"),
        ("approve: finance", "reject: finance", "approval_rejected"),
        ("finalStatus: running", "finalStatus: completed", "but it is running"),
        ("callId: c1, status", "callId: c9, status", "the request was refused"),
        ("{decision: allow,", "{decison: allow,", ":20: scenarios[0].steps[4].expect.decison"),
    ],
)
def test_a_scenario_that_goes_otherwise_fails_at_its_line(esclusa, candidate, old, new, said):
    assert said in esclusa(
        "policy", "test", with_story(candidate(), STORY.replace(old, new)), exits=1
    )


def test_a_rule_that_crashes_does_not_pass_for_a_denial(esclusa, candidate):
    crash = "package esclusa.rules.tool.crash\ndeny contains to_number(input.call.name)\n"
    story = """scenarios:
      - name: denied
        steps: [{send: {agent: support, toolCalls: [{name: shell}]}, expect: {decision: deny}}]"""
    assert "tool.crash failed" in esclusa(
        "policy", "test", with_story(candidate(crash=crash), story), exits=1
    )


def test_a_gate_that_could_not_fail_does_not_pass(esclusa, candidate):
    assert "nothing to run" in esclusa("policy", "test", candidate(), exits=1)
    story = "scenarios: [{name: idle, steps: [{send: {agent: support}}]}]"
    assert "never fail" in esclusa("policy", "check", with_story(candidate(), story), exits=1)


def test_junit_holds_both_kinds_of_test_and_unfired_rules_are_named(esclusa, candidate, tmp_path):
    rego_test = "package refunds_test\ntest_wrong if 1 == 2\n"
    story = 'scenarios: [{name: "<\\a>", steps: [{send: {agent: support}}], finalStatus: running}]'
    directory = with_story(candidate(refunds_test=rego_test), story)

    said = esclusa("policy", "test", directory, "--junit", tmp_path / "junit.xml", exits=1)

    assert "never fired refunds.rego:3" in said
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert [(case.get("file"), case.find("failure") is None) for case in cases] == [
        ("refunds_test.rego", False),
        ("refunds.scenario.yaml", True),
    ]


def test_check_names_a_misspelt_argument(esclusa, candidate):
    directory = candidate()
    rule = directory / "refunds.rego"
    assert "loads" in esclusa("policy", "check", directory)
    rule.write_text(rule.read_text().replace(".amount", ".amuont"))
    said = esclusa("policy", "check", directory, exits=1)
    assert "refunds.rego:5" in said
    assert "Did you mean amount" in said
