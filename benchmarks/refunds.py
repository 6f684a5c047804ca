"""The load of the speed benchmarks: allowed refunds, each a new write, over 1,000 runs."""

import json

import psutil

from benchmarks.load import Target
from tests.support.gateway import sql
from tests.support.processes import Served

REFUND = {
    "authority": "write",
    "inputSchema": {
        "type": "object",
        "properties": {"order_id": {"type": "string"}, "amount": {"type": "number"}},
        "required": ["order_id", "amount"],
    },
    "approval": {"above": {"amount": 100}, "role": "finance"},
    "spends": {"refunded": "amount"},
}
TENANT_BUDGET = {"counter": "refunded", "limit": 10**12, "per": "tenant", "window": "1d"}


def manifest(tools: int = 20, budgets: tuple = ()) -> dict:
    declared = {"issue_refund": REFUND} | {f"tool_{n}": REFUND for n in range(tools - 1)}
    return {
        "agents": {"support": {"tools": list(declared)}},
        "tools": declared,
        "budgets": [{"counter": "toolCalls", "limit": 10**6, "per": "run"}, *budgets],
    }


def step(number: int, run_id: str | None = None) -> str:
    call = {"name": "issue_refund", "arguments": {"order_id": f"A-{number}", "amount": 5}}
    run = {"runId": run_id or f"load-{number % 1000}", "userOrEvent": "user:42"}
    return json.dumps(run | {"toolCalls": [call]})


def target(served: Served) -> Target:
    key = served.api.with_key("agent", tenantId="acme", agent="support").key
    headers = {"Authorization": f"Bearer {key}"}
    return Target(
        f"{served.url}/evaluate", step, b'"decision":"allow"', headers, served.process.pid
    )


def stored_decisions(database: str) -> int:
    return sql(database, "SELECT count(*) FROM events WHERE type = 'proposal.checked'")[0][0]


def megabytes(pid: int) -> float:
    """Resident now, with its children."""
    process = psutil.Process(pid)
    return sum(p.memory_info().rss for p in (process, *process.children(recursive=True))) / 2**20
