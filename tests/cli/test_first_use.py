import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from control_plane.adapters.opa.binary import find_opa
from control_plane.cli.demo import command
from control_plane.cli.init import STARTER
from control_plane.settings import Settings
from tests.support.api import codes
from tests.support.processes import Served, free_port


def test_the_version_is_the_packages(offline):
    assert offline("--version") == f"esclusa {version('esclusa')}\n"


def test_the_command_starts_without_loading_the_server():
    code = "import sys, control_plane.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"fastapi", "uvicorn", "sqlalchemy", "aiohttp", "jsonschema"} & set(loaded)


def test_the_starter_answers_the_request_that_init_suggests(offline, sqlite, tmp_path):
    advice = offline("init", tmp_path / "new/policy")
    suggested = json.loads(re.search("-d '(.*)'", advice)[1])
    with Served(sqlite, tmp_path / "new/policy") as served:
        assert served.api.ok("POST", "/evaluate", suggested)["decision"] == "allow"
        run = served.api.run(roles=[])
        refunds = [run.call("issue_refund", order_id="A-1", amount=n) for n in (100, 101, 5001)]
    assert list(map(codes, refunds)) == [[], ["approval_required"], ["over_ceiling"]]


def test_init_writes_nothing_if_it_would_overwrite_anything(offline, tmp_path):
    (mine := tmp_path / "refunds.rego").write_text("mine")
    assert "refunds.rego" in offline.fails("init", tmp_path)
    assert "Cannot write" in offline.fails("init", mine)
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "mine")


@pytest.mark.parametrize("example", [STARTER, command.POLICY], ids=lambda path: path.name)
@pytest.mark.parametrize("command", ["fmt --fail --diff", "test"])
def test_the_examples_pass_opas_own_tools(example, command):
    arguments = [find_opa(Settings().opa_binary), *command.split(), example.resolve()]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def demo(folder, *python, **env):
    command = [sys.executable, *(python or ["-m", "control_plane"]), "demo"]
    env = os.environ | {"TMPDIR": str(folder)} | env
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=120)


def test_the_demo_ignores_the_users_settings_and_leaves_nothing_behind(tmp_path):
    done = demo(
        tmp_path,
        ESCLUSA_DATABASE="sqlite:///mine.db",
        ESCLUSA_URL=f"http://127.0.0.1:{free_port()}",
        ESCLUSA_MAX_PROPOSALS="1",
        ESCLUSA_LOG_LEVEL="loud",
    )
    assert done.returncode == 0, done.stderr
    story, trace = done.stdout.split("runs show")
    assert 'trace     "Wants refunds on the card [masked:card]."' in story
    assert "promises_a_day, would deny" in story
    assert all(fact in trace for fact in ("completed", "resolved: true", "ticket-7-tracker"))
    assert not list(tmp_path.iterdir())


def test_the_demo_fails_when_a_decision_departs_from_the_story(tmp_path):
    lax = shutil.copytree(command.POLICY, tmp_path / "lax")
    (lax / "esclusa.yaml").write_text(
        (lax / "esclusa.yaml").read_text() + "observe: [tool.refunds]"
    )
    code = (
        "import pathlib, control_plane.cli.main as cli, control_plane.cli.demo.command as command;"
        "command.POLICY = pathlib.Path('lax'); cli.main()"
    )
    done = demo(tmp_path, "-c", code)
    assert done.returncode == 1
    assert "expects `deny over_total`" in done.stderr
    assert list(tmp_path.iterdir()) == [lax]
