import subprocess
import sys

import httpx2

from tests.support.api import Api


def test_the_demo_can_leave_a_day_of_varied_runs_being_served():
    command = [sys.executable, "-m", "control_plane", "demo", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            _, address, key, _ = (demo.stdout.readline().split()[-1] for _ in range(4))
            with httpx2.Client(base_url=address.removesuffix("/console"), trust_env=False) as http:
                api = Api(http, key)
                runs, stats = api.get("/runs", limit=1000)["items"], api.get("/stats")
                [held, *_] = api.get("/approvals", status="pending")["items"]
                assert api.decide({"approval": held}).is_success
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert all("simulated" in run["runId"] and "simulated" in run["goal"] for run in runs)
    statuses = {"completed", "policy_blocked", "evidence_missing", "needs_approval"}
    assert {run["finalStatus"] for run in runs} >= statuses
    assert len(stats["decisions"]) >= 20
