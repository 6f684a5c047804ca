"""Runs the tests in clients/typescript/test, which share one gateway."""

import json
import os
import re
import runpy
import subprocess
import tomllib
from pathlib import Path
from typing import get_args

import pytest

from control_plane.domain.decisions import Ending
from tests.support.api import ADMIN_KEY
from tests.support.processes import Served

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "clients/typescript"


@pytest.fixture(scope="module")
def served(new_sqlite):
    limits = {"ESCLUSA_MAX_REQUEST_BYTES": "100000"}
    with Served(new_sqlite(), PACKAGE / "test/policy", env=limits) as gateway:
        yield gateway


@pytest.mark.parametrize("file", sorted(PACKAGE.glob("test/*.test.ts")), ids=lambda f: f.name)
def test_node_passes(served, file):
    env = os.environ | {"ESCLUSA_URL": served.url, "ESCLUSA_ADMIN_KEY": ADMIN_KEY}
    command = ["node", "--test-reporter=spec", file]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r" pass [1-9]", done.stdout)


def test_the_wire_types_are_those_of_the_schemas():
    generator = runpy.run_path(PACKAGE / "wire_types.py")
    assert generator["TARGET"].read_text("utf-8") == generator["generate"](), "run `make schemas`"


def test_a_run_can_be_closed_in_every_way_that_the_api_takes():
    [written] = re.findall(r"type Ending = (.*);", (PACKAGE / "src/options.ts").read_text())
    assert tuple(map(json.loads, written.split("|"))) == get_args(Ending)


def test_the_package_has_the_version_of_the_gateway_and_needs_nothing():
    package = json.loads((PACKAGE / "package.json").read_text())
    gateway = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (package["version"], package.get("dependencies")) == (gateway["version"], None)
