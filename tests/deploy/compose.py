"""docker-compose.yml as Compose reads it, and its gateways as plain processes."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
from platformdirs import user_cache_path

from control_plane.adapters.opa.binary import install_from_conda_forge
from tests.support.api import ADMIN_KEY, Api
from tests.support.forked import forked
from tests.support.processes import free_port

ROOT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "test-password", "ESCLUSA_ADMIN_KEY": ADMIN_KEY}


def installed(package, program):
    prefix = user_cache_path("esclusa") / package
    install_from_conda_forge(package, prefix)
    return prefix / "bin" / program


def config(variables):
    """It needs no Docker engine, and reads no .env file of the developer's."""
    command = [installed("docker-compose", "docker-compose"), "--env-file", os.devnull]
    command += ["--file", ROOT / "docker-compose.yml", "config", "--format", "json"]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def services():
    done = config(SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


class Container:
    """A service's own words, with what only Docker provides replaced: names, ports and mounts."""

    def __init__(self, service, stand_ins):
        self._service, self._stand_ins = service, stand_ins

    def translate(self, text):
        for written, here in self._stand_ins.items():
            text = text.replace(written, here)
        return text

    def is_healthy(self):
        form, *words = map(self.translate, self._service["healthcheck"]["test"])
        assert form == "CMD"
        return subprocess.run(words, capture_output=True).returncode == 0


@contextmanager
def gateway(service, stand_ins):
    """Yields at once, so that several can start side by side."""
    port, [mount] = free_port(), service["volumes"]
    address = f"127.0.0.1:{port}"
    own = {"127.0.0.1:8080": address, mount["target"]: mount["source"], "python": sys.executable}
    container = Container(service, own | stand_ins)
    command = [sys.executable, "-m", "control_plane", *map(container.translate, service["command"])]
    env = {name: container.translate(value) for name, value in service["environment"].items()}
    with (
        forked(command, os.environ | env | {"ESCLUSA_PORT": str(port)}),
        httpx2.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as http,
    ):
        yield container, Api(http, tenant="acme")
