"""How often the release gate errs, and what comparing many runs takes and costs decisions."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

from benchmarks.harness import both_stores, gateway_with, peak_megabytes
from control_plane.features.compare.inference import Sample, verdict_on
from control_plane.features.compare.model import By
from tests.support.api import Api, call
from tests.support.gateway import sql
from trace_store import tables

PLAYED, SIZES = 100, (10_000, 100_000)
COPIED = (tables.runs, tables.checks, tables.terms, tables.grades)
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


def measure(database: str) -> None:
    with gateway_with(MANIFEST, database) as served:
        api, other, done = Api(served.http), Api(served.http), 1
        play(api)
        for table in COPIED:
            sql(database, f"CREATE TABLE played_{table.name} AS SELECT * FROM {table.name}")

        def compare(by: str = "promptVersion") -> None:
            found = api.get("/stats/compare", tenantId=api.tenant, by=by, grade="resolved")
            assert sum(group["graded"] for group in found["groups"]) == done * PLAYED

        for size in SIZES:
            copy(database, range(done, done := size // PLAYED))
            times = {
                by: statistics.median(seconds(lambda by=by: compare(by)) for _ in range(3))
                for by in get_args(By)
            }
            megabytes = peak_megabytes(served.process.pid)
            each = ", ".join(f"{by} {took:.2f} s" for by, took in times.items())
            print(f"  {size:,} runs: {each}; the gateway's peak is {megabytes:.0f} MB")

        def decide() -> float:
            return 1000 * seconds(lambda: other.run().call("search"))

        alone, beside = [decide() for _ in range(300)], []
        with ThreadPoolExecutor(1) as threads:
            comparing = threads.submit(lambda: [compare() for _ in range(4)])
            while not comparing.done():
                beside.append(decide())
            comparing.result()
        for name, times in (("alone", alone), ("beside comparisons", beside)):
            cuts = statistics.quantiles(times, n=100)
            print(f"  a decision {name}: p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms")


if __name__ == "__main__":
    simulate()
    for name, url in both_stores():
        print(name)
        measure(url)
