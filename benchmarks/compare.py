"""How often the release gate errs, and what comparing many runs takes and costs decisions."""

import argparse
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import get_args

from benchmarks.harness import both_stores, gateway_with, peak_megabytes
from control_plane.features.compare.inference import verdict_on
from control_plane.features.compare.model import By, Sample
from tests.support.api import Api, call
from tests.support.gateway import sql
from tests.support.processes import Served
from trace_store import tables

TENANT, PLAYED, SIZES = "acme", 100, (10_000, 100_000)
COPIED = (tables.runs, tables.terms, tables.grades)
"""All that a comparison reads."""
MANIFEST = {
    "agents": {"support": {"tools": ["search"]}},
    "tools": {"search": {"authority": "read", "inputSchema": {"type": "object"}}},
}


def simulate() -> None:
    chance = random.Random(18)

    def sample(rate: float) -> Sample:
        values = [int(chance.random() < rate) for _ in range(200)]
        return Sample(200, statistics.fmean(values), statistics.variance(values), True)

    for rate in (0.8, 0.7, 0.6):
        failed = sum(verdict_on(sample(0.8), sample(rate)) == "worse" for _ in range(1000))
        print(f"0.8 against {rate}, 200 runs each: the gate failed {failed} of 1,000")


def play(api: Api) -> None:
    for n in range(PLAYED):
        run = api.run(runId=str(n), promptVersion=f"support@{n % 2}", model=f"model-{n % 3}")
        calls = [call("search" if n % 7 else "other", q=q) for q in range(3)]
        run.step(toolCalls=calls, usage={"costUsd": 0.01})
        run.grade("resolved", n % 5 > 0)


def copy(database: str, copies: range) -> None:
    """As in real use, ids are scattered and starts are in order. The copies do not verify."""
    numbers = f"SELECT {copies.start} UNION ALL SELECT n + 1 FROM copies WHERE n < {copies[-1]}"
    scattered = f"(n * {PLAYED} + CAST(run_id AS BIGINT)) * 2654435761 % 4294967296"
    changed = {
        "run_id": f"({scattered}) || '-a-run-with-an-id-of-usual-length'",
        "started_at": "(1000 + n) || substr(started_at, 5)",
    }
    for table in COPIED:
        names = table.columns.keys()
        sql(
            database,
            f"WITH RECURSIVE copies(n) AS ({numbers}) "
            f"INSERT INTO {table.name} ({', '.join(names)}) "
            f"SELECT {', '.join(changed.get(name, name) for name in names)} "
            f"FROM copies, played_{table.name} ORDER BY n",
        )
    if database.startswith("postgresql"):
        sql(database, "ANALYZE")  # as autovacuum would


def seconds(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def compare(served: Served, size: int, by: str = "promptVersion") -> None:
    found = served.api.get("/stats/compare", tenantId=TENANT, by=by, grade="resolved")
    assert sum(group["graded"] for group in found["groups"]) == size


def time_comparisons(served: Served, size: int) -> None:
    times = {
        by: statistics.median(seconds(partial(compare, served, size, by)) for _ in range(3))
        for by in get_args(By)
    }
    each = ", ".join(f"{by} {took:.2f} s" for by, took in times.items())
    print(f"  {size:,} runs: {each}; peak {peak_megabytes(served.process.pid):.0f} MB")


def time_decisions(served: Served, size: int) -> None:
    def decide() -> float:
        return 1000 * seconds(lambda: served.api.run().call("search"))

    alone, beside = [decide() for _ in range(300)], []
    with ThreadPoolExecutor(1) as threads:
        comparing = threads.submit(lambda: [compare(served, size) for _ in range(4)])
        while not comparing.done():
            beside.append(decide())
        comparing.result()
    for name, times in (("alone", alone), ("beside comparisons", beside)):
        cuts = statistics.quantiles(times, n=100)
        print(f"  a decision {name}: p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms")


def measure(database: str) -> None:
    with gateway_with(MANIFEST, database) as served:
        play(Api(served.http, tenant=TENANT))
        for table in COPIED:
            sql(database, f"CREATE TABLE played_{table.name} AS SELECT * FROM {table.name}")
        done = 1
        for size in SIZES:
            copy(database, range(done, done := size // PLAYED))
            time_comparisons(served, size)
        time_decisions(served, SIZES[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only-sqlite", action="store_true")
    only_sqlite = parser.parse_args().only_sqlite
    simulate()
    for name, url in both_stores():
        print(name)
        measure(url)
        if only_sqlite:
            break
