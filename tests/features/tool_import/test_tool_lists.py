import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from control_plane.domain.errors import Refusal
from control_plane.features.tool_import.tool_entries import tools_block, with_tools
from control_plane.features.tool_import.tool_lists import read_tool_list, tools_in
from control_plane.features.tool_import.yaml_text import block
from control_plane.policy.directory.yaml_file import YamlFile

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
NAMED = {"name": "find", "description": "Finds\u2028it."}
MCP = NAMED | {"inputSchema": SCHEMA, "annotations": {"readOnlyHint": True, "title": "Find"}}
ENTRY = {
    "description": NAMED["description"],
    "authority": "execute",
    "output": "untrusted",
    "inputSchema": SCHEMA,
}
PING = tools_in({"name": "ping", "inputSchema": True}).tools
PING_TEXT = "  ping:\n    authority: execute\n    output: untrusted\n    inputSchema: true\n"

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=20), inner),
    max_leaves=12,
)


def read_back(lines):
    return YamlFile("test.yaml", "\n".join(lines)).value


@pytest.mark.parametrize(
    "tool",
    [
        {"type": "function", "function": NAMED | {"parameters": SCHEMA, "strict": True}},
        {"type": "function", "parameters": SCHEMA} | NAMED,
        {"type": "custom", "input_schema": SCHEMA} | NAMED,
        {"functionDeclarations": [NAMED | {"parameters": SCHEMA}]},
        {"function_declarations": [NAMED | {"parameters": None, "parameters_json_schema": SCHEMA}]},
        MCP,
    ],
)
def test_every_shape_in_every_wrapping_gives_the_same_cautious_entry(tool):
    texts = [
        json.dumps([tool], indent=2),
        json.dumps({"model": "m", "tools": [tool]}),
        json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool]}}),
        f"{json.dumps(tool, ensure_ascii=False)}\r\n\r\n" * 2,
    ]
    for text in texts:
        listed = read_tool_list("f", text)
        assert read_back(tools_block(listed.tools)) == {"tools": {"find": ENTRY}}
        assert listed.notes == []


def test_a_servers_hints_are_only_a_comment():
    lines = tools_block(tools_in(MCP | {"annotations": {"readOnlyHint": True, "\nx": True}}).tools)
    assert lines[2] == '    # Its server claims, unverified: {readOnlyHint: true, "\\nx": true}'
    assert read_back(lines) == {"tools": {"find": ENTRY}}


def test_a_function_without_parameters_takes_no_arguments():
    [tool] = tools_in({"type": "function", "function": {"name": "now"}}).tools
    assert tool.schema == {"type": "object", "additionalProperties": False}


def test_whatever_is_left_out_is_named():
    twins = [{"name": "twin", "inputSchema": schema} for schema in (True, False)]
    listed = tools_in({"tools": [MCP, {"type": "web_search"}, *twins], "nextCursor": ""})
    assert [tool.name for tool in listed.tools] == ["find"]
    for word, note in zip(("nextCursor", "web_search", "twin"), listed.notes, strict=True):
        assert word in note


@pytest.mark.parametrize(
    ("bad", "note"),
    [
        ({"name": "a", "inputSchema": {"type": "text"}}, "Skipped a: The schema of a"),
        ({"name": "a", "inputSchema": {"$ref": "a.json"}}, "never fetched"),
        ({"name": "a", "inputSchema": {"pattern": "("}}, "not a regular expression"),
        ({"name": "a", "inputSchema": "{}"}, "must be an object"),
        ({"name": "a", "description": ["b"]}, "Skipped a: The description"),
        ({"inputSchema": SCHEMA}, "Skipped tool 1: Tool 1 has no name"),
        (None, "Skipped tool 1: Expected a tool"),
    ],
)
def test_a_bad_tool_is_named_and_the_rest_are_imported(bad, note):
    listed = tools_in({"tools": [bad, MCP]})
    assert [tool.name for tool in listed.tools] == ["find"]
    [said] = listed.notes
    assert note in said


def test_a_tool_is_not_imported_if_a_bad_one_shares_its_name():
    assert tools_in([MCP, MCP | {"inputSchema": {"type": "text"}}]).tools == []


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"required": None, "description": None}, {}),
        ({"items": {"enum": None, "maximum": None}}, {"items": {}}),
        ({"any_of": [{"max_length": 3, "min_length": None}]}, {"anyOf": [{"maxLength": 3}]}),
    ],
)
def test_what_an_sdk_left_in_a_schema_is_tidied(given, kept):
    [tool] = tools_in({"name": "a", "description": None, "inputSchema": given}).tools
    assert tool.entry == {"authority": "execute", "output": "untrusted", "inputSchema": kept}


@pytest.mark.parametrize(
    "schema",
    [
        {"const": None, "default": None, "enum": [None, {"type": None}]},
        {"properties": {"max_length": {}, "type": {"default": {"title": None}}}},
        {"maxLength": 1, "max_length": 9},
        {"$schema": "https://json-schema.org/draft-07/schema#"},
    ],
)
def test_data_and_names_in_a_schema_are_kept(schema):
    [tool] = tools_in({"name": "a", "inputSchema": schema}).tools
    assert tool.schema == schema


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "no tools"),
        ('{"tools": []}', "no tools"),
        ('["find"]', "Expected a tool"),
        ('{"items": []}', "Tool 1 has no name. Its keys are: items"),
        ('{"name": 7}', "The name of tool 1"),
        ('{"name": "a", "description": 7}', "description of a"),
        ('{"name": "a", "InputSchema": {}}', "a needs exactly one of"),
        ('{"name": "a", "parameters": {}, "inputSchema": {}}', "a needs exactly one of"),
        ('{"name": "a", "parameters": {"type": "text"}}', "The schema of a"),
        ('{"name": "a"}\n\n{"name": "b", "name": "c"}', "f:3: name is already set"),
        ('{"name": NaN}\n{"name": "b"}', "f:1: NaN is not a finite number"),
        ('[\n{"name": "a"}\n{"name": "b"}]', "f:3: This is not valid JSON"),
        ('{"jsonrpc": "2.0", "error": {"message": "Busy"}}', "Busy"),
    ],
)
def test_a_list_that_cannot_be_read_says_why(text, said):
    with pytest.raises(Refusal, match=said):
        read_tool_list("f", text)


@given(values)
def test_any_value_is_written_visibly_and_read_back_the_same(value):
    lines = list(block({"<<": value, "no": ["*a", "1e3", "null", "a: b #c"]}))
    assert all(line.isprintable() for line in lines)
    assert read_back(lines) == {"<<": value, "no": ["*a", "1e3", "null", "a: b #c"]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("agents: {}", f"agents: {{}}\n\ntools:\n{PING_TEXT}"),
        ("tools: {} # none\nagents: {}\n", f"tools: # none\n{PING_TEXT}agents: {{}}\n"),
        ("tools:\n\n# Who\nagents:\n", f"tools:\n{PING_TEXT}\n# Who\nagents:\n"),
        (
            "tools:\n  a: 1\n# off\n  b: 2\n  # c: 3\n\n# Who\nagents:\n",
            f"tools:\n  a: 1\n# off\n  b: 2\n  # c: 3\n\n{PING_TEXT}\n# Who\nagents:\n",
        ),
        ("tools:\n    a: 1\n", "tools:\n    a: 1\n\n" + PING_TEXT.replace("  ", "    ")),
    ],
)
def test_tools_are_added_without_touching_the_other_lines(before, after):
    assert with_tools(before, PING) == after


@pytest.mark.parametrize("manifest", ["tools: {a: 1}", "{agents: {}}", "tools:\n  a: |+\n    x\n"])
def test_a_manifest_whose_meaning_would_change_is_refused(manifest):
    with pytest.raises(Refusal, match="without rewriting"):
        with_tools(manifest, PING)
