import os
import subprocess
import sys
from pathlib import Path

from tests.support.api import ADMIN_KEY
from tests.support.processes import Served

EXAMPLE = Path(__file__).parents[3] / "examples/prompt_rollout"


def test_the_example_finds_the_worse_prompt_and_switches_off_nothing_else(sqlite):
    with Served(sqlite, EXAMPLE / "policy") as served:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"ESCLUSA_URL": served.url, "ESCLUSA_KEY": ADMIN_KEY, "PATH": path}
        told = subprocess.check_output([sys.executable, EXAMPLE / "rollout.py"], env=env, text=True)
        [switch] = served.api.get("/admin/kill-switches")["items"]
        denied = served.api.get("/runs", decision="deny")["items"]

    assert f"{switch['name']} is worse than" in told
    assert "split these runs at random" in told
    assert told.endswith("Served 20 customers carefully and 0 hastily.\n")
    assert (switch["kind"], denied) == ("prompt", [])
