"""`esclusa serve` as a real process."""

import os
import socket
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial

import httpx2
import psutil

from tests.support.api import ADMIN_KEY, Api
from tests.support.forked import Forked


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=30):
    """Returns the first truthy value of `condition`. The time is a guard, not a measurement."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Served:
    """Starts at once and is ready on entry, so that several can start side by side."""

    def __init__(
        self, database, policies=None, *, workers=1, env=None, options=(), start=Forked, port=None
    ):
        self.database = database
        self.url = f"http://127.0.0.1:{(port := port or free_port())}"
        command = [sys.executable, "-m", "control_plane", "serve", "--database", database]
        command += ["--port", str(port), "--workers", str(workers), *options]
        command += ["--policies", str(policies)] if policies else []
        env = (
            os.environ
            | {"ESCLUSA_ADMIN_KEY": ADMIN_KEY, "ESCLUSA_STEP_SECONDS": "50"}
            | (env or {})
        )
        self._log = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115
        self._start = partial(start, command, env=env, stdout=self._log, stderr=self._log)
        self.process = self._start()
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
        self.api = Api(self.http)

    def __enter__(self):
        try:
            eventually(self.is_ready, 60)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.wait(30)

    def restart(self, seconds=60):
        """As a supervisor does: once the process has ended, the same command again."""
        self.process.wait(seconds)
        self.process = self._start()
        eventually(self.is_ready, seconds)

    @property
    def output(self):
        self._log.seek(0)
        return self._log.read()

    def is_ready(self):
        assert self.process.poll() is None, self.output
        with suppress(httpx2.TransportError):
            return self.http.get("/readyz").status_code == 200

    def opa_processes(self):
        """Its own. Each process of its pool has others."""
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if _name_of(child) == "opa"]


def _name_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.name()
