"""Whether a decision costs more in a long run, with many tools or in a full store, on SQLite."""

import argparse
import statistics
from functools import partial

from benchmarks import history, refunds
from benchmarks.harness import gateway_with, scratch
from benchmarks.load import Target, load
from tests.support.gateway import running

ROUNDS = 15


def ratio(large: Target, small: Target) -> str:
    """Of median latency on one connection. They take turns, so that both meet the same noise."""
    times = [[], []]
    for _ in range(ROUNDS):
        for target, taken in zip((large, small), times, strict=True):
            taken += load(target, connections=1, requests=60).latencies
    slow, quick = (statistics.median(taken) * 1000 for taken in times)
    return f"{slow:.2f} ms against {quick:.2f} ms, {slow / quick:.2f} times"


def long_run() -> None:
    with gateway_with(refunds.manifest()) as served:
        target = refunds.target(served)
        old = target._replace(body=partial(refunds.step, run_id="long"))
        young = target._replace(body=lambda number: refunds.step(number, f"short-{number // 20}"))
        load(old, connections=1, requests=1000)
        print("Steps from 1,000 on, against steps up to 20:", ratio(old, young))


def many_tools() -> None:
    with gateway_with(refunds.manifest(2000)) as many, gateway_with(refunds.manifest(20)) as few:
        print("2,000 tools against 20:", ratio(refunds.target(many), refunds.target(few)))


def full_store() -> None:
    with scratch() as folder:
        with running(database := f"sqlite:///{folder}/full.db") as gateway:
            history.play_a_day(gateway)
        history.set_the_day_aside(database, history.OF_RUNS)
        history.copy_rows(database, history.OF_RUNS, gateway.clock().date(), range(1, 1000))
        stored = refunds.stored_decisions(database)
        with (
            gateway_with(refunds.manifest(), database) as full,
            gateway_with(refunds.manifest()) as empty,
        ):
            print(
                f"{stored:,} decisions against none:",
                ratio(refunds.target(full), refunds.target(empty)),
            )


def memory() -> None:
    with gateway_with(refunds.manifest()) as served:
        target, allowed = refunds.target(served), 0
        for _ in range(10):
            allowed += load(target, connections=32, requests=20_000).as_expected
            print(f"After {allowed:,} decisions: {refunds.megabytes(target.pid):.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (long_run, many_tools, full_store, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    for name in parser.parse_args().only or parts:
        parts[name]()
