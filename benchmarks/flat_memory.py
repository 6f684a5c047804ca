"""The memory that `verify` and `runs export` need, on ten times the history."""

import subprocess

from benchmarks import history
from benchmarks.harness import both_stores, peak_megabytes, run_command
from tests.support.gateway import running, sql
from tests.support.processes import Served

DAYS = (10, 100)


def measure(database: str) -> None:
    with running(database) as gateway:
        history.play_a_day(gateway)
    done = 1
    for days in DAYS:
        history.copy_whole_runs(database, range(done, done := days))
        [(decisions,)] = sql(
            database, "SELECT count(*) FROM events WHERE type = 'proposal.checked'"
        )
        with Served(database, start=subprocess.Popen) as served:
            verify = run_command(served, "verify", "--database", database)
            export = run_command(served, "runs", "export", "-o", "/dev/null")
            serving = peak_megabytes(served.process.pid)
        print(
            f"  {decisions} decisions: verify {verify.megabytes:.0f} MB in {verify.seconds:.0f} s; "
            f"export {export.megabytes:.0f} MB, its gateway {serving:.0f} MB, "
            f"in {export.seconds:.0f} s"
        )


if __name__ == "__main__":
    for name, url in both_stores():
        print(name)
        measure(url)
