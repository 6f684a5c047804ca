"""Decisions a second and latency, beside an echo and optionally an earlier release, in one run."""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from benchmarks import refunds, retail
from benchmarks.contest import Contender, Plan, contest
from benchmarks.harness import gateway_with, scratch
from benchmarks.load import Target
from benchmarks.peer import peer
from benchmarks.relay import relay
from control_plane.adapters.opa.binary import find_opa
from control_plane.policy.directory.read import SHIPPED
from tests.support.gateway import policy_directory
from tests.support.postgres import Postgres
from tests.support.processes import Served, eventually, free_port

RUNS = 300
WARM_UP = 1500
"""Enough to start each run, and the process that writes the indexes."""
DELAY_SECONDS = 0.002
OWN_RULE = """package esclusa.rules.tool.orders

deny contains {"code": "test_order", "message": "That order is not real."} if {
	startswith(input.call.arguments.order_id, "TEST-")
}
"""
"""No two calls have the same order, so OPA must be asked about each."""
EACH_RETAIL_RUN_A_TURN = Plan(3, {"requests": 154}, {"requests": 148}, {"requests": 6})


class Row(NamedTuple):
    on_postgresql: bool = False
    own_rule: bool = False
    retail: bool = False
    replicas_afar: int = 0
    """So many gateways, a delay away from the database, with a tenant's budget on every call."""


ROWS = {
    "sqlite": Row(),
    "sqlite-own-rule": Row(own_rule=True),
    "sqlite-retail": Row(retail=True),
    "postgresql": Row(on_postgresql=True),
    "postgresql-own-rule": Row(on_postgresql=True, own_rule=True),
    "postgresql-retail": Row(on_postgresql=True, retail=True),
    "delay-one-replica": Row(on_postgresql=True, replicas_afar=1),
    "delay-two-replicas": Row(on_postgresql=True, replicas_afar=2),
}
BARE_OPA = "bare-opa"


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


@contextmanager
def echo() -> Iterator[Target]:
    options = f"benchmarks.echo:app --port {(port := free_port())} --log-level error".split()
    with listening(port, sys.executable, "-m", "uvicorn", *options, "--no-access-log") as pid:
        yield Target(f"http://127.0.0.1:{port}/evaluate", refunds.step, b"issue_refund", {}, pid)


@contextmanager
def bare_opa() -> Iterator[Target]:
    """The shipped tool rules, on the input that a gateway really gave them."""
    with gateway_with(refunds.manifest()) as served:
        run = served.api.run()
        run.call("issue_refund", order_id="A-1", amount=5)
        body = json.dumps({"input": served.api.items(f"{run.path}/explanation")[0]["input"]})
    options = f"run --server --skip-version-check -l error -a 127.0.0.1:{(port := free_port())}"
    rules = ["--ignore", "*_test.rego", SHIPPED.resolve()]
    with listening(port, find_opa(None), *options.split(), *rules) as pid:
        url = f"http://127.0.0.1:{port}/v1/data/esclusa/rules/tool"
        yield Target(url, lambda _: body, b'"escalate":[]', {}, pid)


def start_in(checkout: Path, command: list[str], env: dict, **options) -> subprocess.Popen:
    command = [checkout.resolve() / ".venv/bin/python", *command[1:]]
    return subprocess.Popen(command, cwd=checkout, env=env | {"PYTHONPATH": ""}, **options)


def refund(number: int) -> str:
    return refunds.step(number, f"load-{number % RUNS}")


def conversations(data: Path) -> Callable[[int], list[str]]:
    runs = cycle([retail.steps_of(recorded) for recorded in retail.read_runs(data)])

    def conversation(number: int) -> list[str]:
        run = {"runId": f"run-{number}", "userOrEvent": "user:42"}
        return [json.dumps(run | step) for step in next(runs)]

    return conversation


@contextmanager
def esclusas(
    row: Row, starts: list, postgres: Postgres, data: Path | None
) -> Iterator[list[Contender]]:
    """One for each way to start a gateway, on a database of its own. They start side by side."""
    manifest = refunds.manifest(budgets=(refunds.TENANT_BUDGET,) if row.replicas_afar else ())
    if row.retail:
        manifest = retail.manifest_for(data) | {"agents": {"support": {"tools": ["*"]}}}
    rules = {"orders": OWN_RULE} if row.own_rule else {}
    with scratch() as folder, ExitStack() as stack:
        policies = policy_directory(folder / "policy", json.dumps(manifest), **rules)
        sides = []
        for n, start in enumerate(starts):
            url = postgres.new_database() if row.on_postgresql else f"sqlite:///{folder}/{n}.db"
            round_trips = None
            if row.replicas_afar:
                port, round_trips = stack.enter_context(relay(postgres.port, DELAY_SECONDS))
                url = url.replace(f":{postgres.port}/", f":{port}/")
            replicas = range(row.replicas_afar or 1)
            gateways = [stack.push(Served(url, policies, start=start)) for _ in replicas]
            sides.append((gateways, round_trips))
        contenders = [contender_of(*side, data if row.retail else None) for side in sides]
        yield contenders
        for (gateways, _), contender in zip(sides, contenders, strict=True):
            stored = refunds.stored_decisions(gateways[0].database)
            assert row.retail or stored == contender.answered


def contender_of(gateways: list[Served], round_trips, retail_data: Path | None) -> Contender:
    eventually(lambda: all(each.is_ready() for each in gateways), 120)
    target = refunds.target(gateways[0])._replace(
        body=conversations(retail_data) if retail_data else refund,
        replicas=tuple(f"{each.url}/evaluate" for each in gateways[1:]),
    )
    return Contender(target, [each.process.pid for each in gateways], round_trips)


def fsync_milliseconds() -> float:
    """No answer can come sooner than this, since each waits for its commit."""
    with scratch() as folder, (folder / "probe").open("wb", buffering=0) as file:
        times = timeit.repeat(
            lambda: (file.write(b"x" * 4096), os.fsync(file)), number=1, repeat=200
        )
    return statistics.median(times) * 1000


def show(name: str, it: Contender, echo: Contender, baseline: Contender | None = None) -> None:
    busy, alone = it.busy, it.alone.milliseconds(50)
    figures = [
        f"{busy.rate:.0f}",
        baseline and f"{busy.rate / baseline.busy.rate:.2f}",
        f"{busy.rate / echo.busy.rate:.3f}",
        f"{busy.milliseconds(50):.1f}",
        f"{busy.milliseconds(99):.1f}",
        f"{it.busy_processor_seconds / busy.as_expected * 1000:.2f}",
        f"{alone:.2f}",
        baseline and f"{alone / baseline.alone.milliseconds(50):.2f}",
        it.round_trips and f"{it.trips_alone / it.alone.as_expected:.1f}",
        f"{it.megabytes:.0f}",
    ]
    print_line(name, figures)


def print_line(name: str, cells: list[str | None]) -> None:
    print(f"{name:20}", *(f"{cell or '':>8}" for cell in cells), flush=True)


def options_given() -> argparse.Namespace:
    parser, known = argparse.ArgumentParser(description=__doc__), [*ROWS, BARE_OPA]
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(known))
    parser.add_argument("--seconds", type=float, default=9, help="of load, for each server")
    parser.add_argument("--baseline", type=Path, metavar="DIR", help="a checkout, installed")
    parser.add_argument("--data", type=Path, metavar="DIR", help="holds the retail runs")
    parser.add_argument("--peer", type=Path, metavar="VENV", help="see benchmarks/peer.py")
    options = parser.parse_args()
    possible = [name for name in known if options.data or "retail" not in name]
    if wrong := [name for name in options.rows if name not in possible]:
        parser.error(f"{wrong[0]} {'needs --data' if wrong[0] in known else 'is not a row'}")
    if options.baseline and not (options.baseline / ".venv/bin/python").exists():
        parser.error(f"run `make install` in {options.baseline} first")
    options.rows = options.rows or [name for name in possible if name in ROWS]
    return options


def main() -> None:
    options = options_given()
    plan, starts = Plan.timed(options.seconds, WARM_UP), [subprocess.Popen]
    starts += [partial(start_in, options.baseline)] if options.baseline else []
    others = {BARE_OPA: bare_opa} if BARE_OPA in options.rows else {}
    others |= {"peer": partial(peer, options.peer)} if options.peer else {}
    columns = "a second|x base|of echo|p50 ms|p99 ms|CPU ms|alone ms|x base|trips|MB"
    print_line("", columns.split("|"))
    with echo() as target, Postgres(durable=True) as postgres:
        contest([yardstick := Contender(target, [target.pid])], plan)
        show("echo", yardstick, yardstick)
        for name, row in ((name, ROWS[name]) for name in options.rows if name in ROWS):
            with esclusas(row, starts, postgres, options.data) as sides:
                contest(sides, EACH_RETAIL_RUN_A_TURN if row.retail else plan)
            show(name, sides[0], yardstick, *sides[1:])
            for baseline in sides[1:]:
                show("  baseline", baseline, yardstick)
    for name, server in others.items():
        with server() as target:
            contest([other := Contender(target, [target.pid])], plan)
        show(name, other, yardstick)
    print(f"One durable write takes this disk {fsync_milliseconds():.2f} ms.")
    print("Every refund that Esclusa answered was found in its store.")


if __name__ == "__main__":
    main()
