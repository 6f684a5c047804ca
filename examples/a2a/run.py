"""Starts both agents, each with a key of its own, asks the lead, and prints the tree of runs."""

import asyncio
import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
from team import send

TENANT = f"example-{uuid.uuid4().hex[:8]}"
admin = httpx2.Client(
    base_url=os.environ.get("ESCLUSA_URL", "http://127.0.0.1:8080"),
    headers={"Authorization": f"Bearer {os.environ['ESCLUSA_KEY']}"},
    event_hooks={"response": [httpx2.Response.raise_for_status]},
)


@contextmanager
def started(name, *more):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    wanted = {"name": name, "role": "agent", "tenantId": TENANT, "agent": name}
    key = admin.post("/admin/keys", json=wanted).json()["key"]
    command = [sys.executable, Path(__file__).with_name("team.py"), name, str(port), *more]
    with subprocess.Popen(command, env=os.environ | {"ESCLUSA_KEY": key}) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    sys.exit(f"The agent {name} did not start.")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def print_tree(run_id, indent=""):
    trace = admin.get(f"/runs/{run_id}", params={"tenantId": TENANT}).json()
    print(f"{indent}{trace['agent']}, for {trace['userOrEvent']}: {trace['finalStatus']}")
    for call in trace["toolCalls"]:
        print(f"{indent}  {call['name']}: {call['decision']}")
        for child in trace["children"]:
            if child["callId"] == call["callId"]:
                print_tree(child["runId"], indent + "    ")


with ExitStack() as running:
    researcher = running.enter_context(started("researcher"))
    lead = running.enter_context(started("lead", researcher))
    print(asyncio.run(send(lead, "Where is order A-1?")))
print_tree("ticket-7")
