"""Decisions a second and latency, beside an echo, bare OPA and optionally a peer, in one run."""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import timeit
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks import refunds
from benchmarks.harness import gateway_with, scratch
from benchmarks.load import Load, Target, load
from benchmarks.peer import peer
from control_plane.adapters.opa.binary import find_opa
from control_plane.policy.directory.read import SHIPPED
from tests.support.postgres import Postgres
from tests.support.processes import eventually, free_port

CONNECTIONS = 32


class Measured(NamedTuple):
    busy: Load
    alone: Load
    megabytes: float
    answered: int


def measure(target: Target, seconds: float) -> Measured:
    warm_up = load(target, connections=CONNECTIONS, seconds=seconds / 4)
    busy = load(target, connections=CONNECTIONS, seconds=seconds)
    alone = load(target, connections=1, seconds=seconds / 2)
    loads = (warm_up, busy, alone)
    assert all(each.as_expected == each.statuses.total() for each in loads), loads[1].statuses
    return Measured(busy, alone, refunds.megabytes(target.pid), sum(e.as_expected for e in loads))


@contextmanager
def listening(port: int, *command) -> Iterator[int]:
    def is_up() -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    with subprocess.Popen(list(map(str, command))) as process:
        try:
            eventually(is_up)
            yield process.pid
        finally:
            process.terminate()


def echo(seconds: float) -> Measured:
    options = f"benchmarks.echo:app --port {(port := free_port())} --log-level error".split()
    with listening(port, sys.executable, "-m", "uvicorn", *options, "--no-access-log") as pid:
        url = f"http://127.0.0.1:{port}/evaluate"
        return measure(Target(url, refunds.step, b"issue_refund", {}, pid), seconds)


def bare_opa(seconds: float) -> Measured:
    """The shipped tool rules, on the input that a gateway really gave them."""
    with gateway_with(refunds.manifest()) as served:
        run = served.api.run()
        run.call("issue_refund", order_id="A-1", amount=5)
        body = json.dumps({"input": served.api.items(f"{run.path}/explanation")[0]["input"]})
    options = f"run --server --skip-version-check -l error -a 127.0.0.1:{(port := free_port())}"
    rules = ["--ignore", "*_test.rego", SHIPPED.resolve()]
    with listening(port, find_opa(None), *options.split(), *rules) as pid:
        url = f"http://127.0.0.1:{port}/v1/data/esclusa/rules/tool"
        return measure(Target(url, lambda _: body, b'"escalate":[]', {}, pid), seconds)


def esclusa(database: str, seconds: float, budgets: tuple = ()) -> Measured:
    with gateway_with(refunds.manifest(budgets=budgets), database) as served:
        measured = measure(refunds.target(served), seconds)
    assert refunds.stored_decisions(database) == measured.answered
    return measured


def contenders(seconds: float, peer_environment: Path | None) -> Iterator[tuple[str, Measured]]:
    yield "FastAPI echo", echo(seconds)
    yield "Bare OPA", bare_opa(seconds)
    shared = (refunds.TENANT_BUDGET,)
    with scratch() as folder:
        yield "Esclusa, SQLite", esclusa(f"sqlite:///{folder}/a.db", seconds)
        yield "  with a tenant budget", esclusa(f"sqlite:///{folder}/b.db", seconds, shared)
    with Postgres(durable=True) as postgres:
        yield "Esclusa, PostgreSQL", esclusa(postgres.new_database(), seconds)
        yield "  with a tenant budget", esclusa(postgres.new_database(), seconds, shared)
    if peer_environment:
        with peer(peer_environment) as target:
            yield "Agent Control", measure(target, seconds)


def fsync_milliseconds() -> float:
    """No answer can come sooner than this, since each waits for its commit."""
    with scratch() as folder, (folder / "probe").open("wb", buffering=0) as file:
        times = timeit.repeat(
            lambda: (file.write(b"x" * 4096), os.fsync(file)), number=1, repeat=200
        )
    return statistics.median(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--peer", type=Path, metavar="VENV", help="see benchmarks/peer.py")
    options = parser.parse_args()
    rows = list(contenders(options.seconds, options.peer))
    echo_rate, last_rate = rows[0][1].busy.rate, rows[-1][1].busy.rate
    print(" " * 24, "a second  of echo  x peer  p50 ms  p99 ms   alone    MB")
    for name, (busy, alone, megabytes, _) in rows:
        times_peer = f"{busy.rate / last_rate:.1f}" if options.peer else "-"
        print(
            f"{name:24}{busy.rate:9.0f}{busy.rate / echo_rate:9.3f}{times_peer:>8}"
            f"{busy.milliseconds(50):8.1f}{busy.milliseconds(99):8.1f}"
            f"{alone.milliseconds(50):8.2f}{megabytes:6.0f}"
        )
    print(f"One durable write takes this disk {fsync_milliseconds():.2f} ms.")
    print("Every decision that Esclusa answered was found in its store.")


if __name__ == "__main__":
    main()
