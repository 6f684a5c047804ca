import json
import subprocess
import sys

import pytest

from tests.support.api import codes
from tests.support.gateway import POLICY, policy_directory
from tests.support.recordings import FORMATS, chat_completions, places, send, written

RULES = {
    "orders": """package esclusa.rules.result.orders

remember[input.call.name] := input.result.output.total if input.result.status == "success"
""",
    "refunds": """package esclusa.rules.tool.refunds

deny contains {"code": "over_total", "message": "Refund at most the total."} if {
	input.call.arguments.amount > input.run.facts.drop_database
}

deny contains {"code": "closed", "message": "Not on that day."} if {
	startswith(input.now, "2001-02-03")
}

flag contains {"code": "mail", "message": "It wrote."} if input.call.name == "send_email"
""",
}
SUPPORT = ("--agent", "support", "--role", "support")
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def user(text):
    return {"role": "user", "content": text}


def assistant(text, *calls):
    return {"role": "assistant", "content": text, "calls": calls}


def call(name, result="Done", **arguments):
    return {"name": name, "arguments": arguments, "result": result}


def refund(amount, result="Done"):
    return call("issue_refund", result, order_id="A-1", amount=amount)


CHAT = [
    user("Refund A-1, please."),
    assistant("Looking.", call("get_order", order_id="A-1"), call("get_order", order_id=7)),
    assistant(None, refund(20, "Error: try again")),
    assistant(None, refund(20), refund(250), call("drop_database")),
    assistant(f"Refunded. My token is {TOKEN}"),
    user("Again!"),
    assistant(None, refund(20), call("made_up")),
    assistant("No."),
]


@pytest.fixture
def saved(tmp_path):
    def save(name="chats.jsonl", form=chat_completions, **chats):
        lines = ({"id": id, "messages": written(form, chat)} for id, chat in chats.items())
        (tmp_path / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return tmp_path / name

    return save


@pytest.fixture
def on_trial(tmp_path):
    manifest = (POLICY / "esclusa.yaml").read_text() + 'observe: ["*"]\n'
    return policy_directory(tmp_path / "policy", manifest, **RULES)


def stops(report, *fields):
    return [tuple(stop[name] for name in fields) for stop in report["stopped"]]


def test_each_format_is_judged_as_a_gateway_judges_it(offline, saved, run):
    checks = list(send(run, CHAT))
    files = [saved(form.__name__, form, **{form.__name__: CHAT}) for form in FORMATS]
    report = offline.json("policy", "try", POLICY, *files, *SUPPORT, "--failed-if", "^Error")

    live = [
        (form.__name__, *place, check["subject"], check["decision"], sorted(set(codes(check))))
        for form in FORMATS
        for place, check in zip(places(form, CHAT), checks, strict=True)
        if check["decision"] != "allow"
    ]
    fields = ("runId", "messageIndex", "callIndex", "subject", "decision", "codes")
    assert stops(report, *fields) == live
    assert (report["runs"], report["decisions"], len(live)) == (4, 4 * len(checks), 4 * 6)
    duplicates = {"policy": "core.duplicates", "code": "duplicate_call", "stopped": 4, "runs": 4}
    assert duplicates in report["byRule"]


def test_history_is_kept_as_it_happened_and_observed_rules_count(offline, saved, on_trial):
    calls = [call("drop_database", '{"total": 30}'), refund(40), refund(40, "Error"), refund(40)]
    calls += [refund(990), refund(30), call("send_email")]
    file = saved(a=[assistant(None, each) for each in calls])
    report = offline.json("policy", "try", on_trial, file, *SUPPORT, "--failed-if", "Error")
    assert stops(report, "messageIndex", "codes") == [
        (0, ["not_permitted"]),
        (2, ["over_total"]),  # by a fact from a call that would have been stopped
        (4, ["duplicate_call"]),
        (6, ["duplicate_call"]),
        (8, ["over_total"]),  # and within the budget, since what was stopped spent nothing
    ]
    assert report["flags"] == [{"policy": "tool.refunds", "code": "mail", "flagged": 1, "runs": 1}]


def test_what_a_model_got_wrong_is_judged_and_a_bad_line_is_named(offline, tmp_path, on_trial):
    def calling(arguments):
        function = {"name": "send_email", "arguments": arguments}
        return {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]}

    answered = [calling('{"to": '), {"role": "tool", "tool_call_id": "1", "content": "Bad JSON"}]
    lines = [answered, "{", {"tenantId": 7, "messages": answered}, [calling("{}")] * 2]
    (file := tmp_path / "f").write_text("\n".join(map(json.dumps, lines)).replace('"{"\n', "{\n"))
    result = offline.invoke("policy", "try", on_trial, file, *SUPPORT, "--json")
    report = json.loads(result.stdout)
    assert stops(report, "line", "codes") == [(1, ["invalid_arguments"]), (4, ["duplicate_call"])]
    assert [each["line"] for each in report["unreadable"]] == [2, 3]
    assert f"{file}:2: This is not valid JSON" in result.stderr
    assert f"{file}:3: tenantId" in result.stderr
    assert result.exit_code == 0


def test_the_table_is_followed_by_examples_that_are_safe_to_print(offline, saved, on_trial):
    chat = [user(f"Use {TOKEN}\x1b[2J"), assistant(None, call("get_order", order_id="A-1"))]
    options = ["--now", "2001-02-03", "--examples", 1, "--fail-on-stop"]
    result = offline.invoke("policy", "try", on_trial, saved(a=chat, b=chat), *SUPPORT, *options)
    _, row, _, heading, *turns, _, summary = (
        " ".join(line.split()) for line in result.stdout.splitlines()
    )
    assert row == "tool.refunds closed deny 2 2"
    assert heading.startswith("tool.refunds closed in a ")
    assert turns[1:] == [
        '> 1 call get_order {"order_id": "A-1"}',
        "deny Not on that day.",
        "2 result Done",
    ]
    assert turns[0].endswith(r"\x1b[2J")
    assert TOKEN not in turns[0]
    assert "It would deny 2 and hold 0, in 2 conversations." in summary
    assert result.exit_code == 1


def test_a_conversation_is_written_as_a_scenario_that_holds_the_policy_to_it(
    offline, saved, on_trial
):
    file, scenario = saved(a=[], b=CHAT), on_trial / "b.scenario.yaml"
    offline("policy", "try", on_trial, file, *SUPPORT, "--to-test", "b", "-o", scenario)
    assert TOKEN not in scenario.read_text()
    assert "1 passed" in offline("policy", "test", on_trial)
    manifest = on_trial / "esclusa.yaml"
    manifest.write_text(manifest.read_text().replace("amount: 100", "amount: 300"))
    assert "expected escalate" in offline.invoke("policy", "test", on_trial).stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--agent: name one of the policy's agents: support, researcher."),
        (["missing.jsonl"], "There is no file missing.jsonl."),
        (["--failed-if", "("], "not a regular expression"),
        (["--to-test", "b"], "No conversation has the id"),
        (SUPPORT, "No conversation could be read"),
    ],
)
def test_it_fails_when_it_cannot_run(offline, saved, options, cause):
    assert cause in offline.fails("policy", "try", POLICY, saved(), *options)


def test_many_conversations_are_shared_among_processes_and_reported_in_order(saved):
    chats = {str(n): [assistant(None, refund(95 + n % 10))] for n in range(100)}
    file = saved(**chats)
    twice = '{"type": "tool_use", "name": "shell", "input": {"run": "ls", "run": "rm"}}'
    file.write_text(f'{file.read_text()}[{{"role": "assistant", "content": [{twice}]}}]')
    command = [sys.executable, "-m", "control_plane", "policy", "try", POLICY, "-", *SUPPORT]
    done = subprocess.run([*command, "--json"], input=file.read_bytes(), capture_output=True)
    held = [(str(n), ["approval_required"]) for n in range(100) if n % 10 > 5]
    expected = [*held, ("-#101", ["invalid_arguments"])]
    assert stops(json.loads(done.stdout), "runId", "codes") == expected
    assert all(line.startswith((b"Trying", b"Each")) for line in done.stderr.splitlines())
