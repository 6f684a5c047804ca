import json
import subprocess
import sys

MANIFEST = """\
agents: {coder: {tools: [run]}}
tools:
  run: {authority: execute, shellArgument: line, inputSchema: {type: object}}
"""


def test_a_command_that_cannot_be_resolved_is_held_with_no_rule_of_ones_own(offline, tmp_path):
    (tmp_path / "esclusa.yaml").write_text(MANIFEST)
    sent = [{"line": "ls"}, {"line": "ls $(pick)"}, {"line": ["ls"]}, {}]
    calls = [{"type": "tool_use", "id": "c", "name": "run", "input": each} for each in sent]
    (chat := tmp_path / "chat.jsonl").write_text(
        json.dumps([{"role": "assistant", "content": calls}])
    )
    stopped = offline.json("policy", "try", tmp_path, chat)["stopped"]
    assert [(each["callIndex"], each["decision"], *each["codes"]) for each in stopped] == [
        (1, "escalate", "unresolved_command"),
        (2, "deny", "invalid_arguments"),
        (3, "deny", "invalid_arguments"),
    ]


def test_the_parser_is_not_loaded_until_a_shell_is_called():
    program = "import sys, control_plane.proposals.tool; sys.exit('tree_sitter' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
