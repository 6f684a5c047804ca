"""The recorded retail conversations, and how a runtime would have sent them."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import read_rows
from tests.support.api import Run

WRITE_PREFIXES = ("cancel_", "exchange_", "modify_", "return_")


def read_runs(data: Path) -> list[dict]:
    return read_rows(data / "retail_runs.jsonl")


def manifest_for(data: Path) -> dict:
    """Every tool with its real schema, and no other rule."""
    functions = [t["function"] for t in json.loads((data / "retail_tools.json").read_bytes())]
    tools = {
        function["name"]: {
            "authority": "write" if function["name"].startswith(WRITE_PREFIXES) else "read",
            "inputSchema": function["parameters"],
        }
        for function in functions
    }
    return {"agents": {"retail": {"tools": ["*"]}}, "tools": tools}


def start(api, recorded: dict):
    return api.run(runId=recorded["id"], agent="retail", userOrEvent=f"task:{recorded['task_id']}")


def play(
    run, recorded: dict, call_id: str | None = None, *, speakers: tuple[str, ...] = ("user",)
) -> Iterator[dict]:
    """Sends each call as a step, then its result if it was allowed. Yields each call's check."""
    said = []
    for position, message in enumerate(recorded["messages"]):
        if message["role"] in speakers and message["content"]:
            said.append({"role": message["role"], "content": message["content"]})
        for index, call in enumerate(message.get("calls") or []):
            proposal = {"name": call["name"], "arguments": call["arguments"]}
            check = run.check(
                messages=said,
                toolCalls=[proposal | {"callId": call_id or f"{position}.{index}"}],
            )
            said = []
            if check["decision"] == "allow":
                failed = call["result"].startswith("Error")
                run.report(check, "failed" if failed else "success", call["result"])
            yield check
    replies = [m["content"] for m in recorded["messages"] if m["role"] == "assistant"]
    run.step(messages=said, finalAnswer={"text": next(filter(None, reversed(replies)), "")})


def steps_of(recorded: dict) -> list[dict]:
    """What `play` sends if every call is allowed, without the fields that name the run."""
    run = _Recorder()
    list(play(run, recorded))
    return run.steps


class _Recorder(Run):
    def __init__(self) -> None:
        self.steps = []

    def step(self, messages=(), **fields) -> dict:
        """In the short form, which every release takes."""
        self.steps.append(fields | {"userMessages": [each["content"] for each in messages]})
        return {"checks": [call | {"decision": "allow"} for call in fields.get("toolCalls", [])]}
