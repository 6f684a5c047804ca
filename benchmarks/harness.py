"""What the benchmarks share. They start their gateways the way the tests do."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.api import ADMIN_KEY
from tests.support.gateway import policy_directory
from tests.support.postgres import Postgres
from tests.support.processes import Served


def data_directory(description: str) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    return parser.parse_args().data


def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="esclusa-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def gateway_with(
    manifest: dict, database: str | None = None, env: dict | None = None
) -> Iterator[Served]:
    with scratch() as folder:
        policies = policy_directory(folder / "policy", json.dumps(manifest))
        database = database or f"sqlite:///{folder}/esclusa.db"
        with Served(database, policies, env=env, start=subprocess.Popen) as served:
            yield served


def both_stores() -> Iterator[tuple[str, str]]:
    """The name of each store, and the URL of an empty database in it."""
    with scratch() as folder:
        yield "SQLite", f"sqlite:///{folder}/esclusa.db"
    with Postgres(durable=True) as postgres:
        yield "PostgreSQL", postgres.new_database()


class Done(NamedTuple):
    output: str
    seconds: float
    megabytes: float
    with_children: float
    """The most that it and they held at one time, counting shared pages once."""


def run_command(served: Served | None, *arguments) -> Done:
    """`esclusa`, in a process of its own, which must succeed."""
    command = [sys.executable, "-m", "control_plane", *map(str, arguments)]
    env = os.environ | ({"ESCLUSA_URL": served.url, "ESCLUSA_KEY": ADMIN_KEY} if served else {})
    started, peak, together = time.perf_counter(), 0.0, 0.0
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, env=env, stdout=output, stderr=subprocess.DEVNULL)
        for tick in takewhile(lambda _: process.poll() is None, count()):
            peak = max(peak, peak_megabytes(process.pid))
            if tick % 25 == 0:
                together = max(together, _family_megabytes(process.pid))
            time.sleep(0.02)
        output.seek(0)
        assert process.returncode == 0, output.read()
        return Done(output.read(), time.perf_counter() - started, peak, together)


def _family_megabytes(pid: int) -> float:
    with suppress(psutil.Error):
        family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
        return sum(each.memory_full_info().pss for each in family) / 2**20
    return 0


def peak_megabytes(pid: int) -> float:
    """The most that a living process has held, on Linux."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0
