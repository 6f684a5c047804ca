"""Real tool calls and real tool schemas, through a real gateway."""

import json
import sys
import time
from collections import Counter
from pathlib import Path

import jsonschema

from benchmarks import retail
from benchmarks.harness import data_directory, gateway_with, read_rows, scratch
from benchmarks.retail_rules import with_real_schemas
from tests.support.api import Api, codes
from tests.support.processes import Served

TRACE_SCHEMA = Path(__file__).parents[1] / "schemas/trace.schema.json"


def retail_runs(data: Path) -> bool:
    validator = jsonschema.Draft202012Validator(json.loads(TRACE_SCHEMA.read_bytes()))
    recorded_runs, outcomes, valid = retail.read_runs(data), Counter(), 0
    with gateway_with(retail.manifest_for(data)) as served:
        for recorded in recorded_runs:
            run = retail.start(served.api, recorded)
            checks = list(retail.play(run, recorded))
            outcomes.update(",".join(codes(check)) or "allowed" for check in checks)
            trace = run.trace()
            valid += validator.is_valid(trace) and len(trace["toolCalls"]) == len(checks)
    print(f"Retail: {outcomes.total()} calls, {dict(outcomes)}")
    print(f"Retail: {valid} of {len(recorded_runs)} traces are valid and hold every call")
    return valid == len(recorded_runs) and not any("invalid_arguments" in key for key in outcomes)


def one_call_id(data: Path) -> bool:
    """Under the example's rules, so that some calls are denied and some are held."""

    def outcomes(recorded: dict, call_id: str | None) -> list[tuple]:
        run = retail.start(Api(served.http), recorded)
        ruled = [(check["decision"], codes(check)) for check in retail.play(run, recorded, call_id)]
        made = [(call["result"], call.get("output")) for call in run.trace()["toolCalls"]]
        return [*ruled, made]

    with (
        scratch() as folder,
        Served(f"sqlite:///{folder}/db", with_real_schemas(folder, data)) as served,
    ):
        same = [outcomes(r, None) == outcomes(r, "call_0") for r in retail.read_runs(data)]
    print(f"Retail, every id call_0: the same outcomes in {sum(same)} of {len(same)} runs")
    return all(same)


def large_manifest(data: Path, size: int = 2000) -> bool:
    schemas = [row["tool"]["inputSchema"] for row in read_rows(data / "mcp_tools.jsonl")]
    tools = {
        f"tool_{n}": {"authority": "read", "inputSchema": schemas[n % len(schemas)]}
        for n in range(size)
    }
    started = time.monotonic()
    with gateway_with({"agents": {"support": {"tools": ["*"]}}, "tools": tools}) as served:
        seconds = time.monotonic() - started
        check = served.api.run().call(f"tool_{size - 1}")
    print(f"{size} tools from {len(schemas)} MCP schemas: ready {seconds:.1f} s after the start")
    return "unknown_tool" not in codes(check)


if __name__ == "__main__":
    folder = data_directory(__doc__)
    sys.exit(0 if all([retail_runs(folder), one_call_id(folder), large_manifest(folder)]) else 1)
