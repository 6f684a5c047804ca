"""What one tenant's heavy work costs another tenant and a kill switch, on Linux.

A load is sent for some seconds, and is measured until its last answer.
"""

import argparse
import os
import statistics
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial

import psutil

from benchmarks import history
from benchmarks.harness import both_stores
from tests.neighbours import loads
from tests.neighbours.scene import Answers, Scene, beside, gateway
from tests.support.api import Api, call, unique
from tests.support.processes import Served

# The usual deadline is 20 s, which the queue behind the runaway rule would use up.
SETTINGS = {"ESCLUSA_STEP_SECONDS": "8"}
PAUSE = 0.01
STORED_RUNS = 36_000
FREEZES, FROZEN_SECONDS = 8, 1.2

LOADS = {
    "traced-60": partial(loads.traced_calls, calls=60),
    "traced-200": partial(loads.traced_calls, calls=200),
    "500-calls": loads.many_calls,
    "runaway": loads.runaway_rule,
    "slow-rule": loads.slow_rule,
    "sources": loads.large_sources,
    "flood": loads.flood,
    "stats": loads.statistics,
    "publish": loads.publication,
    "frozen": partial(loads.frozen_replica, times=FREEZES),
}
ROW = "{:<11}{:>7}{:>7}{:>8}{:>8}{:>8}{:>8}{:>8}{:>5}{:>5}  {}"
HEADINGS = [
    ["", "median", "p99", "slowest", "changed", "switch", "switch", "not", "PSS", "OPA", ""],
    ["load", "/ idle", "/ idle", "ms", "answers", "max ms", "not 200", "ready", "MB", "new", "got"],
]

serving = partial(gateway, start=subprocess.Popen)


def measure(store: str, database: str, wanted: list[str], seconds: float) -> None:
    with serving(database, SETTINGS) as served:
        if "stats" in wanted:
            fill(served)
        beside(loads.nothing, served, 0.5, PAUSE)
        calm = beside(loads.nothing, served, 2, PAUSE).answers["bystander"].seconds
        idle = statistics.median(calm)
        print(f"\n{store}: idle is the median, {idle * 1000:.1f} ms; p99 {p99(calm) * 1000:.1f} ms")
        print(f"The machine's load average is {os.getloadavg()[0]:.1f}")
        print(*(ROW.format(*line) for line in HEADINGS), sep="\n")
        for name in filter(wanted.__contains__, LOADS):
            if name != "frozen" or store == "PostgreSQL":
                print(row(name, served, seconds, idle), flush=True)
        for name in filter(wanted.__contains__, COMPARISONS):
            print(COMPARISONS[name](served, idle), flush=True)


def row(name: str, served: Served, seconds: float, idle: float) -> str:
    load = LOADS[name]
    with ExitStack() as stack:
        if name == "flood":
            served = stack.enter_context(serving(served.database, SETTINGS | loads.SHORT_QUEUE))
        if name == "frozen":
            load = partial(load, replica=stack.enter_context(serving(served.database, SETTINGS)))
            seconds = FREEZES * FROZEN_SECONDS
        engines = served.engines_started()
        with watching_memory(served) as megabytes:
            scene = beside(load, served, seconds, PAUSE)
        engines = served.engines_started() - engines
    decisions, switches = scene.answers["bystander"].seconds, scene.answers["operator"]
    others = [
        f"{who}: {told(answers)}, at most {max(answers.seconds) * 1000:.0f} ms"
        for who in ("careful", "witness")
        if (answers := scene.answers.get(who))
    ]
    return ROW.format(
        name,
        f"{statistics.median(decisions) / idle:.1f}",
        f"{p99(decisions) / idle:.1f}",
        f"{max(decisions) * 1000:.0f}",
        f"{scene.changed.total()}/{len(decisions)}",
        f"{max(switches.seconds) * 1000:.0f}",
        failures(switches),
        failures(scene.answers["probe"]),
        f"{max(megabytes):.0f}",
        engines,
        "; ".join([told(scene.answers["heavy"]), *others]),
    )


def p99(seconds: list[float]) -> float:
    return sorted(seconds)[len(seconds) * 99 // 100]


def failures(answers: Answers) -> str:
    return f"{len(answers.seconds) - answers.outcomes['200']}/{len(answers.seconds)}"


def told(answers: Answers) -> str:
    return ", ".join(f"{outcome} ({times})" for outcome, times in answers.outcomes.items())


@contextmanager
def watching_memory(served: Served) -> Iterator[list[float]]:
    """Of the gateway and all its descendants. PSS counts a page that they share once."""
    root, readings, done = psutil.Process(served.process.pid), [], threading.Event()

    def pss(process: psutil.Process) -> int:
        with suppress(psutil.Error):
            return process.memory_full_info().pss
        return 0

    def watch() -> None:
        while not done.wait(0.25):
            readings.append(sum(map(pss, [root, *root.children(recursive=True)])) / 2**20)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield readings
    finally:
        done.set()
        watcher.join()


def fill(served: Served) -> None:
    """Runs of one decision each."""
    api = Api(served.http)
    for number in range(runs_a_day := 100):
        api.run().call("send_email" if number % 5 else "drop_database")
    history.set_the_day_aside(served.database, history.LISTED)
    days = range(1, STORED_RUNS // runs_a_day)
    history.copy_rows(served.database, history.LISTED, datetime.now(UTC).date(), days)


def sixty_calls(served: Served, idle: float) -> str:
    async def play(scene: Scene) -> None:
        heavy = await scene.tenant("heavy")
        for calls in (1, 60) * 2:
            run_id = await loads.report_accounts(heavy, 10**6)
            await heavy.step(run_id, toolCalls=loads.payments(range(calls)))

    taken = seconds_of_allowed_steps(play, served)
    one, sixty = min(taken[2::6]) * 1000, min(taken[5::6]) * 1000
    return (
        f"The first step on 1 MB of evidence: 60 calls {sixty:.0f} ms, 1 call {one:.0f} ms; "
        f"twice that and 60 idle decisions {2 * one + 60 * idle * 1000:.0f} ms"
    )


def long_trace(served: Served, _: float) -> str:
    """Each step reports a trusted result, pays the account in it, and asks for the next."""

    async def play(scene: Scene) -> None:
        heavy, run_id = await scene.tenant("heavy"), unique("run")
        await heavy.step(run_id, toolCalls=[call("get_order", "c0")])
        for number in range(1020):
            [payment] = loads.payments([number])
            output = payment["arguments"] | {"note": "Paid by transfer, as agreed by phone. " * 8}
            result = {"callId": f"c{number}", "status": "success", "output": output}
            calls = [payment, call("get_order", f"c{number + 1}", page=number)]
            await heavy.step(run_id, toolResults=[result], toolCalls=calls)

    taken = seconds_of_allowed_steps(play, served)
    early, late = (statistics.median(taken[step - 20 : step + 20]) * 1000 for step in (100, 1000))
    return f"Tracing: step 1,000 {late:.1f} ms, step 100 {early:.1f} ms, {late / early:.2f} times"


def seconds_of_allowed_steps(play, served: Served) -> list[float]:
    scene = beside(play, served, pause=60)
    assert scene.outcomes("heavy") == {"allow"}, scene.answers["heavy"].outcomes
    return scene.answers["heavy"].seconds


COMPARISONS = {"60-against-1": sixty_calls, "long-trace": long_trace}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*LOADS, *COMPARISONS], action="append")
    parser.add_argument("--store", choices=["sqlite", "postgresql"])
    parser.add_argument("--seconds", type=float, default=2.5, help="how long each load is sent")
    flags = parser.parse_args()
    for store, url in both_stores():
        if flags.store in (None, store.lower()):
            measure(store, url, flags.only or [*LOADS, *COMPARISONS], flags.seconds)
        if flags.store == store.lower():
            break
