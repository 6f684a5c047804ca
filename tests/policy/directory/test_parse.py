import pytest

from control_plane.domain.errors import BadPolicy
from control_plane.policy.directory.cross_check import cross_check
from control_plane.policy.directory.parse import parse
from control_plane.policy.files import PolicyFiles

MANIFEST = """\
agents:
  support: {tools: [pay, "ticket.g*", "*"], sources: ["kb/faq/*", "*/A-1"]}
tools:
  pay:
    authority: write
    inputSchema:
      allOf: [{$ref: "#/$defs/money"}]
      anyOf: [{properties: {tenant: {type: string}}}]
      $defs: {money: {properties: {amount: {type: number}}}}
    approval: {above: {amount: 100}}
    spends: {paid: amount}
    tenantArgument: tenant
  ticket:
    authority: write
    inputSchema: {type: object}
    operations: {by: action, values: {get: {spends: {looked: pages}}}}
sources: {"kb/*": {}}
budgets: [{counter: paid, limit: 1}, {counter: looked, limit: 1}, {counter: tokens, limit: 1}]
tripwires:
  broken: {when: toolFails, match: "pa*", count: 1, within: 1m}
  rogue: {when: agentDenied, match: support, count: 1, within: 1m}
observe: [tool.refunds]
"""


def parsed(manifest=MANIFEST, others=()):
    return parse(PolicyFiles(own={"esclusa.yaml": manifest, **dict(others)}, shipped={}))


def checked(manifest):
    cross_check(parsed(manifest).bundle, {"tool": ["tool.refunds"]})


def test_each_tool_gets_its_compiled_schema():
    schemas = parsed().schemas
    assert schemas["tools", "pay", "inputSchema"].errors({"amount": "ten"})
    assert not schemas["tools", "ticket", "inputSchema"].errors({"amount": "ten"})


@pytest.mark.parametrize(
    ("old", "new", "line"), [("#/$defs/money", "other.json", 7), ("number", "numbr", 9)]
)
def test_a_bad_schema_is_placed_at_the_faulty_keyword(old, new, line):
    with pytest.raises(BadPolicy, match=f"^esclusa.yaml:{line}: tools.pay.inputSchema: "):
        parsed(MANIFEST.replace(old, new))


@pytest.mark.parametrize(
    ("name", "text", "data"),
    [
        ("data.yaml", "countries: [no]", {"countries": ["no"]}),
        ("data.yaml", "# none yet", {}),
        ("data.json", '{\n\t"a": {"system": "\\"a\\": [NaN"}}', {"a": {"system": '"a": [NaN'}}),
    ],
)
def test_data_comes_from_either_file(name, text, data):
    assert parsed(others={name: text}).bundle.data == data


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("data.yaml", "- a", "1: The top level must be an object"),
        ("data.json", "[1]", "1: The top level must be an object"),
        ("data.yaml", "a: 1\nesclusa: {}", "2: data.esclusa is reserved"),
        ("data.json", '{"a": {"system": 1},\n"system": 1}', "2: data.system is reserved"),
        ("data.json", '{"a": 1,\n"a": 2}', "2: a is already set on line 1"),
        ("data.json", '{\n"a": NaN}', "2: NaN is not a finite number"),
        ("data.json", '{"a": 1\n"b": 2}', "2: This is not valid JSON"),
        pytest.param(
            "data.json", "[" * 9999 + "]" * 9999, "1: This is nested more than", id="deep"
        ),
    ],
)
def test_unusable_data_is_refused_with_its_line(name, text, error):
    with pytest.raises(BadPolicy, match=f"^{name}:{error}"):
        parsed(others={name: text})


def test_the_manifest_and_the_data_are_both_reported():
    with pytest.raises(BadPolicy) as refused:
        parsed("agent: {}", {"data.yaml": "system: 1"})
    assert [mistake.file for mistake in refused.value.mistakes] == ["esclusa.yaml", "data.yaml"]


def test_published_files_are_held_to_the_layout_of_a_directory():
    with pytest.raises(BadPolicy, match="would not be read"):
        parsed(others={"data.yml": ""})


def test_entries_that_can_take_effect_pass():
    checked(MANIFEST)


@pytest.mark.parametrize(
    ("old", "new", "line", "error"),
    [
        ("[pay,", "[pya,", 2, "Did you mean pay?"),
        ("ticket.g*", "ticket.put", 2, "Did you mean ticket.get"),
        ("kb/faq/*", "kv/*", 2, "Did you mean kb/*?"),
        ("{amount: 100}", "{amuont: 100}", 10, "Did you mean amount?"),
        ("paid: amount", "paid: amuont", 11, "Did you mean amount?"),
        ("paid: amount", "paid: amount, writes: amount", 11, "counts writes itself"),
        ("Argument: tenant", "Argument: tenat", 12, "Did you mean tenant?"),
        ("{type: object}", "{properties: {actoin: {}, pages: {}}}", 16, "Did you mean actoin?"),
        ("{type: object}", "{properties: {action: {}, page: {}}}", 16, "Did you mean page?"),
        ("tenantArgument: tenant", "ignoreArguments: [amount]", 12, "cannot be ignored"),
        ("tenantArgument: tenant", "undoneBy: [pya]", 12, "Did you mean pay?"),
        ("counter: paid", "counter: payd", 18, "Did you mean paid?"),
        ("pa*", "support", 20, "matches no tool"),
        ("match: support", "match: suport", 21, "Did you mean support?"),
        ("tool.refunds", "tool.refund", 22, "Did you mean tool.refunds?"),
    ],
)
def test_an_entry_that_could_never_take_effect_is_refused(old, new, line, error):
    with pytest.raises(BadPolicy) as refused:
        checked(MANIFEST.replace(old, new))
    [mistake] = refused.value.mistakes
    assert mistake.line == line
    assert error in mistake.message


def test_all_dead_entries_are_reported_at_once():
    with pytest.raises(BadPolicy) as refused:
        checked(MANIFEST.replace("[pay,", "[pya,").replace("tool.refunds", "x"))
    assert [mistake.line for mistake in refused.value.mistakes] == [2, 22]
