"""Whether a step costs more four delegations down, on both stores."""

import json
import statistics
from functools import partial

import psutil

from benchmarks import refunds
from benchmarks.harness import both_stores, gateway_with
from benchmarks.load import Load, Target, load
from tests.support.api import Api, codes

DEPTH, FAMILIES, ROUNDS, STEPS = 4, 10, 10, 30
HAND_OVER = {"authority": "write", "inputSchema": True, "delegates": {"agent": "support"}}


def manifest() -> dict:
    declared = refunds.manifest()
    declared["tools"]["hand_over"] = HAND_OVER
    declared["tools"]["traced_refund"] = refunds.REFUND | {"trustedArguments": ["order_id"]}
    declared["agents"]["support"]["tools"] = ["*"]
    return declared


def start_runs(api: Api) -> None:
    for number in range(FAMILIES):
        said = {"userMessages": ["Refund the order A-1."]}
        api.run(runId=f"alone-{number}").step(**said)
        (run := api.run(runId=f"level0-{number}")).step(**said)
        for level in range(1, DEPTH + 1):
            run = run.child(run.call("hand_over"), runId=f"level{level}-{number}")
        assert codes(run.call("traced_refund", order_id="A-1", amount=1)) == []


def step(tool: str, runs: str, number: int) -> str:
    call = {"name": tool, "arguments": {"order_id": "A-1", "amount": 5, "number": number}}
    return json.dumps({"runId": f"{runs}-{number % FAMILIES}", "toolCalls": [call]})


def compare(deep: Target, alone: Target) -> str:
    """They take turns on one connection. Waiting for the disk hides work, so both are given."""
    gateway, loads, busy = psutil.Process(deep.pid), [Load(), Load()], [0.0, 0.0]
    for target in (deep, alone):
        load(target, connections=1, requests=2 * FAMILIES)
    for _ in range(ROUNDS):
        for side, target in enumerate((deep, alone)):
            before = sum(gateway.cpu_times()[:2])
            loads[side].add(load(target, connections=1, requests=STEPS))
            busy[side] += sum(gateway.cpu_times()[:2]) - before
    assert [each.as_expected for each in loads] == [ROUNDS * STEPS] * 2
    figures = {
        "median latency": [statistics.median(each.latencies) * 1000 for each in loads],
        "processor time": [seconds * 1000 / (ROUNDS * STEPS) for seconds in busy],
    }
    return "; ".join(
        f"{n} {a:.2f} against {b:.2f} ms, {a / b:.2f}" for n, (a, b) in figures.items()
    )


if __name__ == "__main__":
    for store, database in both_stores():
        with gateway_with(manifest(), database) as served:
            start_runs(Api(served.http, tenant="acme"))
            target = refunds.target(served)
            for tool in ("issue_refund", "traced_refund"):
                deep, alone = (
                    target._replace(body=partial(step, tool, runs))
                    for runs in (f"level{DEPTH}", "alone")
                )
                print(f"{store}, {tool}, depth {DEPTH} against no parent:", compare(deep, alone))
