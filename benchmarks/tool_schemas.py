"""Check ArgumentSchema against the JSON Schema test suite and real MCP tools.

    python -m benchmarks.tool_schemas --data DIR

DIR holds jsonschema_draft2020-12.json and mcp_tools.jsonl. Exits 1 on any disagreement.
"""

import argparse
import json
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.harness import read_rows
from control_plane.detect.schemas.argument_schema import ArgumentSchema, BadSchema

SUITE_SERVER = "http://localhost:1234/"
TOOLS_TO_LOAD = 2000


def needs_remote_document(group: dict[str, Any], refusal: BadSchema) -> bool:
    at_reference = refusal.path[-1:] in (("$ref",), ("$dynamicRef",), ("$schema",))
    return at_reference and SUITE_SERVER in json.dumps(group["schema"])


def check_suite(groups: list[dict[str, Any]]) -> list[str]:
    agreed, remote, faults = 0, 0, []
    for group in groups:
        try:
            schema = ArgumentSchema(group["schema"])
        except BadSchema as refusal:
            if needs_remote_document(group, refusal):
                remote += len(group["tests"])
            else:
                faults.append(f"{group['file']}: refused: {refusal}")
            continue
        for test in group["tests"]:
            if (not schema.errors(test["data"])) == test["valid"]:
                agreed += 1
            else:
                faults.append(f"{group['file']}: {json.dumps(group['schema'])} on {test}")
    print(f"test suite: {agreed} agree, {len(faults)} disagree, {remote} need a remote document")
    return faults


def check_tools(tools: list[dict[str, Any]]) -> list[str]:
    faults = []
    for tool in tools:
        try:
            ArgumentSchema(tool["inputSchema"])
        except BadSchema as refusal:
            faults.append(f"{tool['name']}: refused: {refusal}")
    print(f"MCP tools: {len(tools) - len(faults)} of {len(tools)} load")
    return faults


def time_loading(tools: list[dict[str, Any]]) -> None:
    started = time.process_time()
    for tool in islice(cycle(tools), TOOLS_TO_LOAD):
        ArgumentSchema(tool["inputSchema"])
    print(f"loading {TOOLS_TO_LOAD} tools: {time.process_time() - started:.2f} s of CPU")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    data = parser.parse_args().data
    groups = json.loads((data / "jsonschema_draft2020-12.json").read_bytes())
    tools = [row["tool"] for row in read_rows(data / "mcp_tools.jsonl")]

    if faults := check_suite(groups) + check_tools(tools):
        print(*faults, sep="\n")
        return 1
    time_loading(tools)
    return 0


if __name__ == "__main__":
    sys.exit(main())
