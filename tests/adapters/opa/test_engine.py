import asyncio
import os
import signal
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from control_plane.adapters.opa.replies import read_replies
from control_plane.policy.engine import EngineDown, Question, RuleError, RuleTooSlow

FILES = {
    "echo.rego": """package esclusa.rules.tool.echo
flag contains input.call.name
deny contains data.limit if false
unrelated := to_number(input.call.name)
""",
    "sub/broken.rego": """package esclusa.rules.tool.broken

deny contains 1 if to_number(input.call.name) > 1
""",
    "slow.rego": """package esclusa.rules.tool.slow
deny contains 1 if {
	some a in numbers.range(1, 100000)
	some b in numbers.range(1, 100000)
	a + b < 0
}
""",
    "notes.rego": """package esclusa.rules.result.notes
remember := {"limit": data.limit} if input.call.name == "note"
flag contains 1
""",
    "data.yaml": "limit: 5",
}

PARENT = """
import asyncio
from control_plane.policy.files import PolicyFiles
from control_plane.policy.directory.parse import parse
from control_plane.adapters.opa.binary import find_opa
from control_plane.adapters.opa.engine import OpaEngines

async def main():
    bundle = parse(PolicyFiles(own={"esclusa.yaml": "{}"}, shipped={})).bundle
    engine = await OpaEngines(find_opa(None)).start(bundle)
    print(engine.pid, flush=True)
    await asyncio.sleep(60)

asyncio.run(main())
"""


def about(name, *policies):
    return Question(policies, {"call": {"name": name}})


async def echoes(engine):
    [reply] = await engine.ask([about("a", "tool.echo")], 10)
    return reply.outputs == {"tool.echo": {"deny": [], "flag": ["a"]}}


def has_ended(process):
    for _ in range(1000):
        try:
            if process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


@pytest.fixture
def runner():
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture
def engine(runner, engines, bundle_of):
    engine = runner.run(engines.start(bundle_of(FILES)))
    yield engine
    runner.run(engine.close())


@pytest.mark.parametrize("way", ["ask", "ask_briefly"])
def test_each_question_gets_only_its_own_policies_and_input(runner, engine, way):
    questions = [
        about("a", "tool.echo"),
        about("2", "tool.echo", "tool.broken"),
        about("note", "result.notes"),
        about("other", "result.notes"),
        about("none"),
    ]
    replies = runner.run(getattr(engine, way)(questions, 10))
    assert [reply.outputs for reply in replies] == [
        {"tool.echo": {"deny": [], "flag": ["a"]}},
        {"tool.echo": {"deny": [], "flag": ["2"]}, "tool.broken": {"deny": [1]}},
        {"result.notes": {"flag": [1], "remember": {"limit": 5}}},
        {"result.notes": {"flag": [1]}},
        {},
    ]


def test_a_reply_says_how_long_its_rules_took(runner, engine):
    [reply] = runner.run(engine.ask_briefly([about("a", "tool.echo")], 10))
    assert reply.seconds > 0


def test_nuls_and_lone_surrogates_reach_the_rules(runner, engine):
    replies = runner.run(engine.ask([about("a\0\ud800", "tool.echo")], 10))
    assert replies[0].outputs["tool.echo"]["flag"] == ["a\0\ufffd"]


def test_a_failing_rule_is_named_by_its_own_file_and_line(runner, engine):
    with pytest.raises(RuleError, match=r"^sub/broken\.rego:3: to_number: "):
        runner.run(engine.ask([about("ten", "tool.broken")], 10))


def test_an_unknown_policy_is_never_an_empty_allow(runner, engine):
    with pytest.raises(EngineDown, match=r"tool\.missing"):
        runner.run(engine.ask([about("a", "tool.missing")], 10))


def test_a_runaway_rule_is_stopped(runner, engine):
    process = psutil.Process(engine.pid)
    with pytest.raises(RuleError, match="did not finish"):
        runner.run(engine.ask([about("a", "tool.slow")], 0.1))
    assert has_ended(process)
    assert runner.run(echoes(engine))


def test_a_rule_that_outlasts_a_brief_question_is_stopped(runner, engine):
    async def until_replaced():
        while engine.pid == process.pid:
            assert await echoes(engine)

    process = psutil.Process(engine.pid)
    with pytest.raises(RuleTooSlow):
        runner.run(engine.ask_briefly([about("a", "tool.slow")], 0.1))
    runner.run(asyncio.wait_for(until_replaced(), 60))
    assert has_ended(process)
    assert runner.run(echoes(engine))


def test_a_brief_question_that_only_waits_for_a_processor_is_answered(runner, engine):
    async def held_up():
        process.suspend()
        asyncio.get_running_loop().call_later(0.3, process.resume)
        return await engine.ask_briefly([about("a", "tool.echo")], 0.1)

    process = psutil.Process(engine.pid)
    assert runner.run(held_up())[0].outputs["tool.echo"]["flag"] == ["a"]
    assert engine.pid == process.pid


def test_one_time_out_does_not_cut_off_another_query(runner, engine):
    async def both():
        asked = (engine.ask([about("a", "tool.slow")], timeout) for timeout in (0.05, 0.4))
        return await asyncio.gather(*asked, return_exceptions=True)

    assert [type(outcome) for outcome in runner.run(both())] == [RuleTooSlow, RuleTooSlow]


def test_a_killed_engine_is_replaced_for_all_who_wait(runner, engine):
    async def many():
        return await asyncio.gather(*(echoes(engine) for _ in range(5)))

    process = psutil.Process(engine.pid)
    process.kill()
    assert has_ended(process)
    assert runner.run(many()) == [True] * 5


def test_a_kill_during_a_query_is_an_outage(runner, engine):
    runner.get_loop().call_later(0.1, os.kill, engine.pid, signal.SIGKILL)
    with pytest.raises(EngineDown):
        runner.run(engine.ask([about("a", "tool.slow")], 10))
    assert runner.run(echoes(engine))


def test_a_hung_engine_is_replaced(runner, engine):
    process = psutil.Process(engine.pid)
    process.suspend()
    with pytest.raises(EngineDown):
        runner.run(engine.ask([about("a", "tool.slow")], 0.1))
    assert has_ended(process)
    assert runner.run(engine.is_ready())


def test_closing_leaves_no_process_and_starts_no_other(runner, engines, bundle_of):
    before = psutil.Process().children()
    engine = runner.run(engines.start(bundle_of({})))
    runner.run(engine.close())
    assert not runner.run(engine.is_ready())
    assert set(psutil.Process().children()) <= set(before)


def socket_of(process):
    [path] = {line.laddr for line in process.net_connections("unix") if line.laddr}
    return Path(path)


def test_it_listens_only_in_a_folder_that_no_other_user_can_enter(engine):
    process = psutil.Process(engine.pid)
    assert process.net_connections("inet") == []
    assert stat.S_IMODE(socket_of(process).parent.stat().st_mode) == 0o700
    assert "PATH" not in process.environ()


def test_no_rule_is_kept_on_disk_and_nothing_is_left(runner, engines, bundle_of, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # tmp_path can be too long for a socket
        monkeypatch.setattr(tempfile, "tempdir", folder)
        engines.check(bundle_of(FILES))
        engine = runner.run(engines.start(bundle_of(FILES)))
        socket, kept = socket_of(psutil.Process(engine.pid)), set(Path(folder).rglob("*"))
        runner.run(engine.close())
        assert kept == {socket.parent, socket}
        assert list(Path(folder).iterdir()) == []


def test_rules_that_opa_cannot_load_fail_the_start_with_its_reason(runner, engines, bundle_of):
    with pytest.raises(EngineDown, match="undefined function"):
        runner.run(engines.start(bundle_of({"a.rego": "package lib\nx := nope(1)"})))


def test_it_does_not_outlive_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        socket = socket_of(psutil.Process(int(parent.stdout.readline())))
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert children
    assert all(map(has_ended, children))
    assert not socket.parent.exists()


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, b""),
        (200, b"{}"),
        (200, b'{"result": []}'),
        (200, b'{"result": [null]}'),
        (200, b'{"result": [{"tool.echo": true}]}'),
        (500, b"<html>"),
        (401, b"{}"),
    ],
)
def test_an_empty_or_malformed_answer_is_an_outage(status, body):
    with pytest.raises(EngineDown):
        read_replies(status, body, [about("a", "tool.echo")], [])
