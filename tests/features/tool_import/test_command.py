import json

import pytest

from control_plane.policy.directory.yaml_file import YamlFile


def listing(*names):
    return json.dumps([{"name": name, "input_schema": {"type": "object"}} for name in names])


@pytest.fixture
def manifest(offline, tmp_path):
    offline("init", tmp_path)
    return tmp_path / "esclusa.yaml"


@pytest.fixture
def add(offline, manifest):
    def add(*names, options=()):
        arguments = ["tools", "import", "-", "--into", manifest.parent, *options]
        return offline.invoke(*arguments, typing=listing(*names))

    return add


def test_what_is_printed_is_inert_and_still_says_the_same(offline, tmp_path):
    name, description = "[red]a\x1b[2J", "Réad\u202e\ufe0f\U000e0100.\nauthority: read"
    tool = {"name": name, "description": description, "inputSchema": {}}
    (tmp_path / "tools.json").write_text(json.dumps([tool]), encoding="utf-8-sig")
    printed = offline("tools", "import", tmp_path / "tools.json")
    assert printed.replace("\n", "").replace("é", "").isascii()
    assert "\x1b" not in printed
    entry = YamlFile("printed", printed).value["tools"][name]
    assert (entry["description"], entry["authority"]) == (description, "execute")


def test_new_tools_are_added_and_the_rest_of_the_file_stays_as_it_was(add, manifest):
    before = b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n")
    manifest.write_bytes(before)
    manifest.chmod(0o664)
    result = add("get_order", "ship")
    assert "Skipped get_order" in result.stderr
    assert "Added 1 tool" in result.stdout
    entry = b"  ship:\n    authority: execute\n    output: untrusted\n"
    entry += b"    inputSchema: {type: object}\n\n"
    assert manifest.read_bytes().replace(entry.replace(b"\n", b"\r\n"), b"") == before
    assert manifest.stat().st_mode & 0o777 == 0o664
    assert "nothing to add" in add("ship").stdout


def test_schemas_in_mixed_drafts_are_added_and_a_bad_one_is_named(offline, manifest):
    pair = {"items": [{"properties": {"x": {"minimum": 0, "exclusiveMinimum": True}}}]}
    schemas = {
        "bad": {"type": "text"},
        "bare": {"type": "object", "properties": [], "required": None},
        "plot": {"$ref": "#/definitions/pair/items/0", "definitions": {"pair": pair}},
    }
    tools = json.dumps([{"name": name, "inputSchema": each} for name, each in schemas.items()])
    result = offline.invoke("tools", "import", "-", "--into", manifest.parent, typing=tools)
    assert result.exit_code == 0
    assert "Skipped bad" in result.stderr
    assert "bare, plot" in result.stdout


def test_an_agents_pattern_grants_no_new_tool_unasked(add, manifest):
    manifest.write_text(before := manifest.read_text().replace("[get_order,", '["get_*",'))
    assert "get_secrets to support (by get_*)" in add("get_secrets").stderr
    assert manifest.read_text() == before
    assert add("get_secrets", options=["--accept-grants"]).exit_code == 0


def test_nothing_is_written_unless_the_result_loads(add, manifest):
    manifest.write_text(before := manifest.read_text().replace("[get_order,", "[ship,"))
    assert "ship matches no tool" in add("other").stderr
    assert manifest.read_text() == before
    assert add("ship").exit_code == 0


def declared(directory):
    return YamlFile("esclusa.yaml", (directory / "esclusa.yaml").read_text()).value


def test_a_new_directory_is_started_with_the_authorities_that_were_named(offline, tmp_path):
    names, directory = ["get_a", "get_and_reset", "find_b", "pay", "shell"], tmp_path / "a/policy"
    patterns = ["--read", "get_*,find_*", "--write", "pay", "--write", "*_reset"]
    offline.invoke("tools", "import", "-", "--into", directory, *patterns, typing=listing(*names))
    manifest = declared(directory)
    authorities = [manifest["tools"][name]["authority"] for name in names]
    assert authorities == ["read", "write", "read", "write", "execute"]
    assert manifest["agents"] == {"assistant": {"tools": names}}
    assert "loads, with 5 tools" in offline("policy", "check", directory)


def test_a_pattern_that_matches_no_tool_is_taken_for_a_typo(add, manifest):
    before = manifest.read_text()
    assert "--read: gte_* matches none of get_a" in add("get_a", options=["--read", "gte_*"]).stderr
    assert manifest.read_text() == before


def test_a_misnamed_manifest_gets_no_second_one_beside_it(add, manifest):
    manifest.rename(manifest.with_suffix(".yml"))
    assert "must be named esclusa.yaml" in add("ship").stderr
    assert not manifest.exists()


def test_recordings_give_each_tool_as_they_last_listed_it(offline, tmp_path):
    old, new = ({"name": "pay", "description": text, "parameters": {}} for text in ("Old", "New"))
    unlisted = {"role": "assistant", "tool_calls": [{"function": {"name": "ship"}}]}
    lines = [
        {"messages": [unlisted]},
        {"messages": [], "tools": [{"type": "function", "function": old}]},
        {"input": "Hello", "tools": [{"type": "web_search"}]},
        {"gen_ai.input.messages": "[]", "gen_ai.tool.definitions": json.dumps([new])},
    ]
    (chats := tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, lines)) + "\n{")
    result = offline.invoke("tools", "import", chats, "--into", tmp_path)
    assert [tool["description"] for tool in declared(tmp_path)["tools"].values()] == ["New"]
    for note in ("several versions", "web_search", "no schema here: ship", "chats.jsonl:5: "):
        assert note in result.stderr


def test_recordings_without_tools_say_what_was_called(offline):
    chat = [{"role": "assistant", "content": [{"type": "tool_use", "name": "ship", "input": {}}]}]
    result = offline.invoke("tools", "import", "-", typing=json.dumps(chat))
    assert result.exit_code == 1
    assert "list no tools" in result.stderr
    assert "ship" in result.stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["execute", "execute", "execute"]),
        (["--repeatable", "commit"], ["execute", "execute", "execute, repeatable"]),
        (["--trust-hints"], ["read", "execute, repeatable", "execute"]),
        (["--trust-hints", "--write", "*"], ["write", "write, repeatable", "write"]),
    ],
)
def test_a_tool_is_repeatable_only_on_the_operators_word(offline, options, expected):
    hints = {"status": {"readOnlyHint": True}, "add": {"idempotentHint": True}, "commit": {}}
    tools = [{"name": name, "inputSchema": {}, "annotations": it} for name, it in hints.items()]
    printed = offline.invoke("tools", "import", "-", *options, typing=json.dumps(tools)).stdout
    entries = YamlFile("printed", printed).value["tools"].values()
    assert [e["authority"] + ", repeatable" * e.get("repeatable", 0) for e in entries] == expected


def test_a_tool_with_a_star_in_its_name_is_skipped(offline):
    result = offline.invoke("tools", "import", "-", typing=listing("get_*", "pay"))
    assert "Skipped get_*" in result.stderr
    assert list(YamlFile("printed", result.stdout).value["tools"]) == ["pay"]
