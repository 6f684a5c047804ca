import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_an_agent_killed_while_it_waits_restarts_and_refunds_once(
    environment, tmp_path, decide, trace
):
    command = [sys.executable, ROOT / "examples/durable_refund/agent.py", tmp_path]
    options = {"env": os.environ | {"PYTHONPATH": str(ROOT)}, "text": True}
    ledger = tmp_path / "refunds.txt"

    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as first:
        try:
            assert "Waiting" in first.stdout.readline()
        finally:
            first.kill()
    assert (first.returncode, ledger.exists()) == (-signal.SIGKILL, False)

    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as second:
        try:
            assert "Waiting" in second.stdout.readline()
            decide()
            assert "Refunded 250" in second.communicate(timeout=60)[0]
        finally:
            second.kill()
    assert trace()["finalStatus"] == "completed"

    # With its checkpoints lost the agent starts over, and only the gateway remembers.
    for checkpoints in tmp_path.glob("checkpoints.db*"):
        checkpoints.unlink()
    assert "already granted" in subprocess.check_output(command, timeout=60, **options)
    assert ledger.read_text() == "A-1 250.0\n"
