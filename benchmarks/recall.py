"""Recall from a long conversation: how often the turn that answers a question is found.

One user's memory holds every different turn of the retail runs, and among them the model-written
turns of recall.jsonl. Each of those has a model-labelled question.
"""

import argparse
import os
import random
import statistics
import time
from pathlib import Path

from benchmarks import retail
from benchmarks.harness import gateway_with, read_rows, run_command
from tests.support.api import Api

MANIFEST = {"agents": {"support": {"sources": ["memory/*"]}}, "memory": {"keep": True}}
QUESTIONS = Path(__file__).with_suffix(".jsonl")
A_STEP = 20


def remember(api: Api, turns: list[str]) -> int:
    """How many were kept."""
    writes = [{"content": turn} for turn in turns]
    steps = (
        api.run().step(memoryWrites=writes[at : at + A_STEP]) for at in range(0, len(turns), A_STEP)
    )
    return sum(check["decision"] == "allow" for step in steps for check in step["checks"])


def recalled(api: Api, rows: list[dict]) -> str:
    first, among, seconds = [], [], []
    for row in rows:
        started = time.perf_counter()
        found = [each["content"] for each in api.run().search(row["question"])["passages"]]
        seconds.append(time.perf_counter() - started)
        first.append(row["said"] in found[:1])
        among.append(row["said"] in found)
    return (
        f"first {sum(first)}, among 5 {sum(among)} of {len(rows)}; "
        f"median {1000 * statistics.median(seconds):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--model", default="", help="an embedding model, to search with vectors")
    given = parser.parse_args()
    rows = read_rows(QUESTIONS)
    runs = retail.read_runs(given.data)
    others = {said["content"] for run in runs for said in run["messages"] if said["content"]}
    turns = sorted(others | {row["said"] for row in rows})
    random.Random(0).shuffle(turns)
    os.environ["ESCLUSA_EMBEDDING_MODEL"] = given.model
    with gateway_with(MANIFEST) as served:
        print(f"{remember(served.api, turns):,} of {len(turns):,} turns kept", flush=True)
        run_command(None, "reindex", "--database", served.database)  # makes every vector now
        print(recalled(served.api, rows))


if __name__ == "__main__":
    main()
