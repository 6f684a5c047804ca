"""Whether a step costs more four delegations down, on both stores."""

import json
from functools import partial

from benchmarks import refunds
from benchmarks.growth import ratio
from benchmarks.harness import both_stores, gateway_with
from benchmarks.load import load
from tests.support.api import Api, codes

DEPTH, FAMILIES = 4, 10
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
                for each in (deep, alone):
                    assert load(each, connections=1, requests=20).as_expected == 20
                print(f"{store}, {tool}, depth {DEPTH} against no parent:", ratio(deep, alone))
