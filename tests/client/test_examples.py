import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GUARDED, TESTED = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/integrations/python.md").read_text(), re.S
)
TYPED = re.findall(
    r"```ts\n(.*?)```", (ROOT / "docs/integrations/typescript.md").read_text(), re.S
)[0]
UNBUILT = json.dumps((ROOT / "clients/typescript/src/index.ts").as_uri())


@pytest.fixture
def execute(served, key):
    env = os.environ | {"ESCLUSA_URL": served.url, "ESCLUSA_KEY": key, "PYTHONPATH": str(ROOT)}
    return lambda *command, **more: subprocess.run(
        command, env=env, capture_output=True, text=True, **more
    )


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ([sys.executable], GUARDED),
        (["sh"], (ROOT / "examples/http/refund.sh").read_text()),
        (["node", "--input-type=module-typescript"], TYPED.replace('"esclusa"', UNBUILT)),
    ],
    ids=["python", "curl", "typescript"],
)
def test_an_example_refunds_once(api, execute, command, source):
    if "curl" in source.split() and not shutil.which("curl"):
        pytest.skip("curl is not installed")
    first, second = (execute(*command, input=source) for _ in range(2))
    assert (first.returncode, "Refund" in first.stdout) == (0, True), first.stderr
    assert (second.returncode, second.stdout, "already granted" in second.stderr) == (1, "", True)
    trace = api.get("/runs/ticket-7", tenantId=api.tenant)
    assert [made["result"] for made in trace["toolCalls"]] == ["success", "denied"]


def test_guarding_a_function_takes_at_most_five_lines():
    assert 0 < GUARDED.count("# added") <= 5
    assert 0 < TYPED.count("// added") <= 5
    assert TYPED in (ROOT / "clients/typescript/README.md").read_text()


def test_the_client_loads_no_server_code(execute):
    probe = "import sys, esclusa; print(*sys.modules)"
    loaded = set(execute(sys.executable, "-c", probe).stdout.split())
    assert "esclusa" in loaded
    assert not {"fastapi", "sqlalchemy", "opentelemetry", "trace_store", "control_plane"} & loaded


def test_the_pytest_fixture_gives_a_project_a_real_gateway(execute, tmp_path):
    shutil.copytree(ROOT / "examples/starter", tmp_path / "policy")
    (tmp_path / "pytest.ini").write_text("[pytest]\nesclusa_policies = policy\n")
    (tmp_path / "test_agent.py").write_text(
        TESTED
        + """
def test_a_switch(esclusa_gateway):
    esclusa_gateway.switch_off("tool", "get_order")
    with pytest.raises(Exception, match="switched off"):
        esclusa_gateway.client("support").run(user="u").check_call("get_order", {"order_id": "A"})

def test_the_switch_of_another_test_does_not_hold_here(esclusa_gateway):
    esclusa_gateway.client("support").run(user="u").check_call("get_order", {"order_id": "A"})
"""
    )
    assert "3 passed" in execute(sys.executable, "-m", "pytest", "-q", cwd=tmp_path).stdout
