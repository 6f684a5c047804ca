"""Replay of the retail runs: what it finds, how fast it goes, and in how much memory."""

import json
import time
from pathlib import Path

from benchmarks import retail
from benchmarks.harness import data_directory, gateway_with, run_command, scratch
from tests.support.gateway import policy_directory

COPIES = 6


def record(api, recorded_runs, copy: int) -> int:
    """One client, one request at a time. Returns the number of decisions."""
    for recorded in recorded_runs:
        run = retail.start(api, recorded | {"id": f"{recorded['id']}/{copy}"})
        for _ in retail.play(run, recorded):
            pass
    return sum(len(m.get("calls") or []) for r in recorded_runs for m in r["messages"]) + len(
        recorded_runs
    )


def replay(served, manifest: dict):
    with scratch() as folder:
        directory = policy_directory(folder / "policy", json.dumps(manifest))
        done = run_command(served, "policy", "replay", directory, "--json")
    return json.loads(done.output), done


def main(data: Path) -> None:
    manifest, recorded_runs = retail.manifest_for(data), retail.read_runs(data)
    with gateway_with(manifest) as served:
        started = time.perf_counter()
        live = record(served.api, recorded_runs, 0) / (time.perf_counter() - started)
        print(f"Live, one client: {live:.0f} decisions a second")
        for copies in (range(0), range(1, COPIES)):
            for copy in copies:
                record(served.api, recorded_runs, copy)
            report, done = replay(served, manifest)
            rate = report["replayed"] / done.seconds
            print(
                f"Replayed {report['replayed']}: {len(report['changed'])} changed, "
                f"{report['notReplayable']} not replayable, {done.seconds:.1f} s with start-up, "
                f"{rate:.0f} a second ({rate / live:.1f} times live), {done.megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main(data_directory(__doc__))
