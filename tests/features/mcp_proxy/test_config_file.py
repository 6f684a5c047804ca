"""The `mcpServers` file, as people write and save it."""

import json

import pytest

from control_plane.domain.errors import Malformed
from control_plane.features.mcp_proxy.addresses import Command, Endpoint
from control_plane.features.mcp_proxy.config_file import read_config

TYPED = """// Ours.
{"inputs": [], "servers": {
  "git": {"type": "stdio", "command": "uvx", "args": ["git",], "autoApprove": []}, /* local */
  "old": {"command": "x", "args": ["${UNSET}"], "disabled": true},
  "older": {"url": "nowhere", "enabled": false},
  "esclusa": {"command": "esclusa", "args": ["mcp-proxy", "--config", "mcp.json"]},
  "crm": {"type": "streamable-http", "serverUrl": "https://crm.test/mcp"},
}}"""


@pytest.fixture
def read(tmp_path):
    def read(written, encoding="utf-8"):
        text = written if isinstance(written, str) else json.dumps({"mcpServers": written})
        (tmp_path / "mcp.json").write_bytes(text.encode(encoding))
        return read_config(tmp_path / "mcp.json")

    return read


def test_a_file_as_an_editor_keeps_it_reads_like_a_clean_one(read):
    typed = read(TYPED.replace("\n", "\r\n"), "utf-8-sig")
    assert list(typed.items()) == [
        ("git", Command(["uvx", "git"], hidden={"UNSET"})),
        ("crm", Endpoint("https://crm.test/mcp", {})),
    ]


def test_what_a_program_wrote_or_someone_pasted_is_read_as_it_was_meant(read):
    entry = {"type": "local", "command": " db ", "args": ["😀"], "cwd": None, "env": {"A": None}}
    assert read({"db": entry}) == {"db": Command(["db", "😀"], hidden=set())}


@pytest.mark.parametrize(("kind", "is_sse"), [(None, True), ("http", False)])
def test_an_address_that_ends_in_sse_is_the_older_transport_unless_told(read, kind, is_sse):
    assert read({"a": {"type": kind, "url": "https://a.test/sse?key=1"}})["a"].is_sse == is_sse


def test_variables_and_paths_are_filled_in(read, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "${not again}")
    (tmp_path / ".env").write_text("A=file\nB='file'\n")
    local = {"command": "db", "args": ["${workspaceFolder}", "${UNSET:-x}", "$TOKEN", 80]}
    local |= {"cwd": "data", "envFile": ".env", "env": {"A": "${env:TOKEN}", "DEBUG": True}}
    remote = {"type": "sse", "url": "https://${UNSET:-crm.test}", "headers": {"Key": "${TOKEN}"}}
    db, crm = read({"db": local, "crm": remote}).values()
    env = {"A": "${not again}", "B": "file", "DEBUG": "true"}
    words = ["db", str(tmp_path), "x", "$TOKEN", "80"]
    assert db == Command(words, env, tmp_path / "data", db.hidden)
    assert crm == Endpoint("https://crm.test", {"Key": "${not again}"}, is_sse=True)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('{\n"mcpServers": {', "not valid JSON: line 2"),
        ('{"mcpServers": {"a": {}, "a": {}}}', 'Duplicate key "a"'),
        ("[" * 5000, "not valid JSON"),
        ("[]", "Write it like"),
        ("", "Write it like"),
        ({}, "no server that is switched on"),
        ({"a": "npx"}, "a: write an object"),
        ({"a": {}}, "a: give either a `command` or a `url`"),
        ({"a": {"command": "x", "args": "-y"}}, "a.args: Input should be a valid list"),
        ({"a": {"command": "${UNSET}"}}, "a: the variable UNSET is not set"),
        ({"a": {"command": "x", "envFile": "none"}}, "is no file"),
        ({"a": {"type": "ws", "url": "ws://a.test"}}, "the type ws"),
        ({"a": {"url": "a.test"}}, "write its url like"),
        ({"a": {"url": "https://a.test", "headers": {"A": "b\nC: d"}}}, "on one line"),
        ({"a": {"url": "https://a.test", "oauth": {"clientId": "b"}}}, "through a browser"),
        ({"a b": {"command": "x"}, "a_b": {"command": "x"}}, "could not be told apart"),
        ({"a": {"command": "x"}, "a__b": {"command": "x"}}, "could not be told apart"),
    ],
    ids=lambda it: str(it)[:30],
)
def test_a_mistake_is_named(read, written, cause):
    with pytest.raises(Malformed, match=r"mcp\.json: ") as refusal:
        read(written)
    assert cause in str(refusal.value)
