"""`policy try` on the retail runs in each format: against a live gateway, and at ten times."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import retail
from benchmarks.harness import Done, data_directory, run_command, scratch
from benchmarks.retail_rules import with_real_schemas
from control_plane.domain.decisions import Check
from tests.support import recordings
from tests.support.processes import Served

COPIES = 10


def as_if_enforced(check: Check) -> tuple[str, list[str]]:
    """A denial drops the escalations beside it, which a policy on trial still records."""
    effects = [(r.would_be or r.effect, r.code) for r in check.reasons]
    found = {effect for effect, _ in effects}
    decision = next((stop for stop in ("deny", "escalate") if stop in found), "allow")
    return decision, sorted({code for effect, code in effects if effect == decision})


def live(folder: Path, data: Path, runs: list[dict], observe: list[str]) -> dict[str, list]:
    """Each run's rulings, in order, from a gateway."""
    manifest = with_real_schemas(folder, data) / "esclusa.yaml"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"observe": observe}))
    with Served(f"sqlite:///{folder}/db", manifest.parent) as served, ThreadPoolExecutor(8) as pool:

        def ruled(run: dict) -> tuple[str, list]:
            checks = recordings.send(retail.start(served.api, run), run["messages"])
            return run["id"], [as_if_enforced(Check.model_validate(check)) for check in checks]

        return dict(pool.map(ruled, runs))


def tried(policy: Path, form, runs: list[dict], as_array: bool = False) -> tuple[dict, Done]:
    chats = [{"id": r["id"], "messages": recordings.written(form, r["messages"])} for r in runs]
    file = policy.with_name("chats")
    file.write_text(json.dumps(chats) if as_array else "\n".join(map(json.dumps, chats)))
    done = run_command(None, "policy", "try", policy, file, "--failed-if", "^Error", "--json")
    return json.loads(done.output), done


def rulings(report: dict, form, runs: list[dict]) -> dict[str, list]:
    stops = {
        (stop["runId"], stop["messageIndex"], stop["callIndex"]): (stop["decision"], stop["codes"])
        for stop in report["stopped"]
    }
    found = {
        run["id"]: [
            stops.pop((run["id"], *place), ("allow", []))
            for place in recordings.places(form, run["messages"])
        ]
        for run in runs
    }
    assert not stops, f"stopped, but neither a call nor an answer: {stops}"
    return found


def agreement(ours: dict[str, list], theirs: dict[str, list], to_first_stop: bool = False) -> str:
    same = []
    for run_id, expected in theirs.items():
        for mine, other in zip(ours[run_id], expected, strict=True):
            same.append(mine == other)
            if to_first_stop and other[0] != "allow":
                break
    return f"{sum(same)} of {len(same)}"


def main(data: Path) -> None:
    runs = retail.read_runs(data)
    with scratch() as one, scratch() as other, scratch() as folder:
        enforced, on_trial = live(one, data, runs, []), live(other, data, runs, ["*"])
        policy = with_real_schemas(folder, data)
        for form in recordings.FORMATS:
            report, done = tried(policy, form, runs)
            ours = rulings(report, form, runs)
            print(
                f"{form.__name__}: {report['decisions']} decisions, {len(report['stopped'])} "
                f"stopped, {done.seconds:.1f} s, {done.with_children:.0f} MB.\n"
                f"  The same as a gateway on trial: {agreement(ours, on_trial)}; "
                f"enforcing: {agreement(ours, enforced)}, "
                f"and up to each run's first stop: {agreement(ours, enforced, to_first_stop=True)}"
            )
        report, done = tried(policy, recordings.chat_completions, runs * COPIES, as_array=True)
        print(
            f"{COPIES} times, as one JSON array: {report['decisions']} decisions, "
            f"{len(report['stopped'])} stopped, {done.seconds:.1f} s, {done.with_children:.0f} MB"
        )


if __name__ == "__main__":
    main(data_directory(__doc__))
