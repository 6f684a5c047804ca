"""An installed Esclusa of any release, reached only by its command and over HTTP."""

import base64
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import httpx2

FORMAT_1 = Path(__file__).with_name("format_1")
ADMIN_KEY = "the-admin-key-of-the-upgrade-fixtures"
SETTINGS = {
    "ESCLUSA_IDLE_TIME": "36500d",
    "ESCLUSA_SEAL_KEY": base64.b64encode(bytes(range(32))).decode(),
}


@dataclass
class Installation:
    environment: Path

    def run(self, program, *arguments, **settings):
        """Returns what the program printed. It must succeed."""
        with tempfile.TemporaryDirectory() as elsewhere:  # so that no checkout shadows its code
            done = subprocess.run(
                [self.environment / "bin" / program, *arguments],
                env=os.environ | settings,
                cwd=elsewhere,
                capture_output=True,
                text=True,
                timeout=300,
            )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run_program(self, directory):
        """Runs the client program with no pytest plugin but Esclusa's own."""
        plugins = distribution("esclusa").entry_points.select(group="pytest11").names
        return self.run(
            "python",
            *("-m", "pytest", directory / "program.py", "-c", os.devnull, "--noconftest"),
            *("-p", "no:cacheprovider", "-o", f"esclusa_policies={directory / 'policy'}"),
            *(f"-p{name}" for name in plugins),
            PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        )

    @contextmanager
    def serving(self, database, **settings):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [self.environment / "bin/esclusa", "serve", "--database", database]
        with (
            tempfile.TemporaryFile("w+") as log,
            httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
            subprocess.Popen(
                [*command, "--port", str(port)],
                env=os.environ | SETTINGS | settings,
                stdout=log,
                stderr=log,
            ) as process,
        ):
            try:
                if not becomes_ready(process, http):
                    log.seek(0)
                    raise AssertionError(f"The gateway did not start:\n{log.read()}")
                yield Gateway(self, database, http)
            finally:
                process.terminate()


TODAY = Installation(Path(sys.prefix))


def becomes_ready(process, http):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if http.get("/readyz").is_success:
                return True
        time.sleep(0.05)
    return False


@dataclass
class Gateway:
    installation: Installation
    database: str
    http: httpx2.Client

    def request(self, method, path, body=None, key=ADMIN_KEY, headers=None):
        headers = {"Authorization": f"Bearer {key}"} | (headers or {})
        return self.http.request(method, path, json=body, headers=headers)

    def ask(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def step(self, run_id, user="user:42", tenant="acme", headers=None, **sections):
        who = {"runId": run_id, "tenantId": tenant, "agent": "support", "userOrEvent": user}
        return self.ask("POST", "/evaluate", who | sections, headers=headers)

    def call(self, run_id, call_id, name, arguments, key=None, **options):
        """Proposes one tool call, and returns its check."""
        call = {"callId": call_id, "name": name, "arguments": arguments}
        call |= {"idempotencyKey": key} if key else {}
        return self.step(run_id, toolCalls=[call], **options)["checks"][0]

    def report(self, run_id, call_id, status, output=None, **options):
        result = {"callId": call_id, "status": status, "output": output}
        self.step(run_id, toolResults=[result], **options)

    def command(self, *arguments):
        url = str(self.http.base_url)
        return self.installation.run("esclusa", *arguments, ESCLUSA_URL=url, ESCLUSA_KEY=ADMIN_KEY)


def outcome(check):
    """`allow`, or the codes of the reasons that stood in the way."""
    codes = {reason["code"] for reason in check["reasons"] if reason["effect"] != "flag"}
    return " ".join(sorted(codes)) or check["decision"]
