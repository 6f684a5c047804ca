import pytest

from control_plane.domain.errors import BadPolicy
from control_plane.domain.manifest import Agent, ApprovalRule, Manifest, Operation, Source
from control_plane.policy.directory.yaml_file import YamlFile

TOOL = "tools:\n  pay:\n    authority: write\n    inputSchema: {type: object}\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


def manifest(text):
    return YamlFile("f.yaml", text).validate(Manifest)


def mistakes(text):
    with pytest.raises(BadPolicy) as refused:
        manifest(text)
    return [str(mistake) for mistake in refused.value.mistakes]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[no, on, yes, Off, 12:30, 1_000]", ["no", "on", "yes", "Off", "12:30", "1_000"]),
        ("[2026-01-02, 2026-01-02T03:04:05Z]", ["2026-01-02", "2026-01-02T03:04:05Z"]),
        ("[true, ~, -3, 0x1f, 1.5, 1e3, '7', !!str 7]", [True, None, -3, 31, 1.5, 1e3, "7", "7"]),
        ("{404: a, 1.10: b, true: c}", {"404": "a", "1.10": "b", "true": "c"}),
        ("[user:42, http://a/b?c]", ["user:42", "http://a/b?c"]),
        (r'"\ud83d\ude00"', "😀"),
        ("---\na: 1\n---\n", {"a": 1}),
    ],
)
def test_values_are_read_as_yaml_1_2(text, value):
    assert YamlFile("f.yaml", text).value == value


def test_own_keys_beat_merged_ones_and_earlier_merges_beat_later_ones():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}"
    assert YamlFile("f.yaml", text).value["c"] == {"x": 3, "y": 1, "z": 2}


def test_a_place_has_the_line_of_its_key_or_of_what_is_around_it():
    file = YamlFile("f.yaml", "a:\n  b:\n    - 1\n    - c: 2\n")
    places = [["a"], ["a", "b"], ["a", "b", 1, "c"], ["a", "b", 9]]
    assert [file.line(place) for place in places] == [1, 2, 4, 2]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a: 1\nb: 2\na: 3", "f.yaml:3: a is already set on line 1"),
        ("1: a\n'1': b", "f.yaml:2: 1 is already set"),
        ("a: &a [*a]", "inside the value that it stands for"),
        pytest.param(BOMB, "Aliases add more than", id="bomb"),
        pytest.param(CHAIN, "nested more than", id="deep aliases"),
        pytest.param("[" * 200 + "]" * 200, "nested more than", id="deep"),
        ("a: [*]", "in quotes"),
        ("a: [*_order]", "in quotes"),
        ("a:\n\tb: 1", "f.yaml:2: .* not tabs"),
        ("a: 1\nb:\N{NO-BREAK SPACE}2\nc: 3", "no-break space"),
        ("a: 1\nb: \0", "f.yaml:2: The character U.0000"),
        ("a: 1\n---\nb: 2", "second document"),
        ("a: .nan", "not a finite number"),
        ("a: 1e999", "not a finite number"),
        ("zip: 01234", "leading zero"),
        ("a: !!binary aGk=", "not supported"),
        ("[a]: 1", "key must be plain text"),
        ("<<: 1", "takes a mapping"),
    ],
)
def test_what_is_not_one_plain_json_value_is_refused(text, error):
    with pytest.raises(BadPolicy, match=error):
        YamlFile("f.yaml", text)


def test_every_mistake_is_reported_with_its_line_and_near_miss():
    assert mistakes(TOOL.replace("write", "wirte") + "    aproval: {}\n") == [
        "f.yaml:3: tools.pay.authority: Expected 'read', 'draft', 'write' or 'execute', "
        'not "wirte". Did you mean write?',
        "f.yaml:5: tools.pay.aproval: This key is unknown. Did you mean approval?",
    ]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("# nothing yet", "f.yaml: This file is empty."),
        ("- a", "f.yaml:1: Expected a mapping"),
        ("tools:\n  pay: {authority: read}", "f.yaml:2: tools.pay.inputSchema: This is required."),
        (TOOL + "    approval: {expires_in: 1h}", "Did you mean expiresIn?"),
        (TOOL + "    approval: {expiresIn: 60}", "60 is not a duration"),
        (TOOL + "    approval: {above: {n: '5'}}", 'a number, not "5"'),
        (TOOL + "    repeatable: yes", 'Expected true or false, not "yes"'),
        (TOOL + "    roles: [7]", "roles[0]: Expected text, not 7. Put it in quotes."),
        ("agents: {a: {routes: [agent-loop]}}", "Did you mean agent_loop"),
        ("agents: {a: {tools: pay}}", "Expected a list"),
    ],
)
def test_a_wrong_value_is_explained_once(text, error):
    [mistake] = mistakes(text)
    assert error in mistake


def test_an_empty_section_has_its_defaults():
    text = TOOL + "    operations:\n      by: action\n      values:\n        get:\n"
    read = manifest(text + "agents:\n  a:\n  b:\n    tools:\nsources:\n  kb:\nbudgets:\n")
    assert read.agents == {"a": Agent(), "b": Agent()}
    assert read.sources == {"kb": Source()}
    assert read.budgets == []
    assert read.tools["pay"].operations.values == {"get": Operation()}


def test_an_empty_approval_always_asks_and_only_null_means_none():
    assert manifest(TOOL + "    approval:\n").tools["pay"].approval == ApprovalRule()
    assert manifest(TOOL + "    approval: null\n").tools["pay"].approval is None


@pytest.mark.parametrize(
    "text",
    [
        TOOL + "    roles:\n",
        TOOL + "    tenantArgument:\n",
        "tools: {pay: {authority: read, inputSchema: }}",
        "sources: {kb: {maxAge: }}",
        "agents: {a: {routes: }}",
    ],
)
def test_a_blank_setting_never_lifts_a_restriction(text):
    [mistake] = mistakes(text)
    assert "or remove it" in mistake
