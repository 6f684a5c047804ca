import os
import re
import sys

import httpx2
from ruamel.yaml import YAML

from control_plane.policy.rehearsal.scenario import ScenarioFile
from tests.console.visitor import Visitor
from tests.support.api import Api
from tests.support.forked import forked
from tests.support.processes import eventually

SHOWN = {
    "/trial": "promises_a_day.*in_transit|in_transit.*promises_a_day",
    "/rules": r"approval_required.*%\) [1-9]\d* of",
    "/grades": "support@.*support@.*Keep to its runs.*Brier",
    "/prompts": "rollout 40% of runs",
    "/memory": "kept Lives in.*superseded Lives in",
}


def test_the_demo_can_leave_a_day_of_varied_runs_being_served():
    command = [sys.executable, "-m", "control_plane", "demo", "--serve"]
    with forked(command, os.environ) as (demo, printed):
        eventually(lambda: "Ctrl-C" in printed() or demo.poll() is not None, 600)
        _, address, key, _ = (line.split()[-1] for line in printed().splitlines())
        with httpx2.Client(base_url=address.removesuffix("/console"), trust_env=False) as http:
            api = Api(http, key)
            runs, stats = api.get("/runs", limit=1000)["items"], api.get("/stats")
            for run in (run for run in runs if run["finalStatus"] == "policy_blocked"):
                written = api.get(f"/runs/{run['runId']}/scenario")["yaml"]
                ScenarioFile.model_validate(YAML(typ="safe").load(written))
            visitor = Visitor.of(api)
            pages = {path: visitor.read(path) for path in SHOWN}
            [held, *_] = api.get("/approvals", status="pending")["items"]
            assert api.decide({"approval": held}).is_success
    assert demo.poll() == 0
    assert all("simulated" in run["goal"] for run in runs)
    statuses = {"completed", "policy_blocked", "evidence_missing", "needs_approval"}
    assert {run["finalStatus"] for run in runs} >= statuses
    assert any("delegatedBy" in run for run in runs)
    for path, shown in SHOWN.items():
        assert re.search(shown, pages[path]), path
    assert len(stats["decisions"]) >= 20
