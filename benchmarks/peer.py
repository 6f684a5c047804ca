"""The nearest peer, Agent Control, set up to judge the same refund call as we do.

It needs an environment of its own:

    python3.12 -m venv peer-env
    peer-env/bin/pip install 'agent-control-server[binary]==8.15.0'

Its evaluation endpoint stores nothing: its SDK reports events in separate requests.
"""

import json
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from benchmarks.harness import scratch
from benchmarks.load import Target
from tests.support.postgres import Postgres
from tests.support.processes import eventually, free_port

AGENT = "refund-agent"
TOOL = "issue_refund"
EVALUATION = "/api/v1/evaluation"
ALLOWED = b'"is_safe":true'
SCHEMA = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}, "amount": {"type": "number"}},
    "required": ["order_id", "amount"],
}


def call(tool: str = TOOL, order_id: object = "order-0", amount: float = 20) -> dict:
    step = {"type": "tool", "name": tool, "input": {"order_id": order_id, "amount": amount}}
    return {"agent_name": AGENT, "stage": "pre", "step": step}


def control(path: str, evaluator: str, **config) -> dict:
    return {
        "execution": "server",
        "scope": {"step_types": ["tool"], "stages": ["pre"]},
        "condition": {
            "selector": {"path": path},
            "evaluator": {"name": evaluator, "config": config},
        },
        "action": {"decision": "deny"},
    }


# Each control, and a call that it alone must deny.
CONTROLS = {
    "refund-arguments": (control("input", "json", json_schema=SCHEMA), call(order_id=7)),
    "permitted-tools": (
        control("name", "list", values=[TOOL], match_on="no_match", case_sensitive=True),
        call(tool="close_account"),
    ),
    "refund-limit": (
        control("input", "json", field_constraints={"amount": {"max": 100}}),
        call(amount=100.01),
    ),
}


@contextmanager
def peer(environment: Path) -> Iterator[Target]:
    """One worker with default settings, but for API keys on and the access log off."""
    port, key, admin_key = free_port(), secrets.token_hex(), secrets.token_hex()
    url, headers = f"http://127.0.0.1:{port}", {"X-API-Key": key}
    with Postgres(durable=True) as postgres:
        # Its whole environment: it inherits no exporter, proxy or upstream to talk to.
        settings = {
            "AGENT_CONTROL_DB_URL": postgres.new_database().replace("://", "+psycopg://"),
            "AGENT_CONTROL_HOST": "127.0.0.1",
            "AGENT_CONTROL_PORT": str(port),
            "AGENT_CONTROL_ACCESS_LOG": "false",
            "AGENT_CONTROL_API_KEY_ENABLED": "true",
            "AGENT_CONTROL_API_KEYS": key,
            "AGENT_CONTROL_ADMIN_API_KEYS": admin_key,
            "OTEL_SDK_DISABLED": "true",
        }
        with (
            httpx2.Client(base_url=url, timeout=60, trust_env=False) as http,
            server(environment.resolve() / "bin", settings, http) as pid,
        ):
            http.headers.update({"X-API-Key": admin_key})
            attach_controls(http)
            http.headers.update(headers)
            check_controls(http)
            yield Target(
                url + EVALUATION,
                lambda number: json.dumps(call(order_id=f"order-{number}")),
                ALLOWED,
                headers,
                pid,
            )


@contextmanager
def server(programs: Path, settings: dict[str, str], http: httpx2.Client) -> Iterator[int]:
    def is_ready() -> bool:
        assert process.poll() is None, log.read_text()
        with suppress(httpx2.TransportError):
            return http.get("/health").is_success
        return False

    # It reads any .env file in its working directory, so it runs in a new folder.
    with scratch() as folder, (log := folder / "log").open("a") as output:
        options = {"cwd": folder, "env": settings, "stdout": output, "stderr": output}
        migration = subprocess.run([programs / "agent-control-migrate"], timeout=120, **options)
        assert migration.returncode == 0, log.read_text()
        with subprocess.Popen([programs / "agent-control-server"], **options) as process:
            try:
                eventually(is_ready, 60)
                yield process.pid
            finally:
                process.kill()


def send(http: httpx2.Client, method: str, path: str, body: dict | None = None) -> httpx2.Response:
    answer = http.request(method, path, json=body)
    assert answer.is_success, answer.text
    return answer


def attach_controls(http: httpx2.Client) -> None:
    send(http, "POST", "/api/v1/agents/initAgent", {"agent": {"agent_name": AGENT}})
    for name, (definition, _) in CONTROLS.items():
        made = send(http, "PUT", "/api/v1/controls", {"name": name, "data": definition}).json()
        send(http, "POST", f"/api/v1/agents/{AGENT}/controls/{made['control_id']}")


def check_controls(http: httpx2.Client) -> None:
    for name, (_, bad_call) in CONTROLS.items():
        denied = send(http, "POST", EVALUATION, bad_call)
        matched = [match["control_name"] for match in denied.json()["matches"] or []]
        assert matched == [name], denied.text
        assert ALLOWED not in denied.content, denied.text
    allowed = send(http, "POST", EVALUATION, call(amount=100))
    assert ALLOWED in allowed.content, allowed.text
    assert len(allowed.json()["non_matches"]) == len(CONTROLS), allowed.text
    assert http.post(EVALUATION, json=call(), headers={"X-API-Key": "wrong"}).status_code == 401
