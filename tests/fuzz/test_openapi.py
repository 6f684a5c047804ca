"""Schemathesis, against the document that a real gateway serves."""

import subprocess
import sys

from tests.replicas.cluster import PATIENT
from tests.support.api import ADMIN_KEY
from tests.support.gateway import POLICY, damage_in
from tests.support.processes import Served

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
LEFT_OUT = [
    "GET /events",  # streams
    "GET /export",  # streams
    "GET /approvals/{id}",  # waits
    "GET /admin/bundle",  # waits
    "DELETE /admin/keys/{id}",  # could revoke the key in use
]


def schemathesis(url, folder):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {ADMIN_KEY}", "--checks", ",".join(CHECKS)]
    command += ["--phases", "examples,fuzzing", "--seed", "1", "--max-examples", "5"]
    command += ["--generation-database", "none", "--generation-with-security-parameters", "false"]
    command += ["--suppress-health-check", "all", "--no-shrink", "--max-redirects", "0"]
    command += ["--request-timeout", "60", "--no-color"]
    command += [word for route in LEFT_OUT for word in ("--exclude-name", route)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)


def test_generated_requests_get_documented_answers_and_no_server_error(postgres, tmp_path):
    database = postgres.new_database()  # the stricter store about text and numbers
    with Served(database, POLICY, env=PATIENT) as served:
        run = served.api.run()  # so that listings have something to show
        run.report(run.call("get_order", order_id="A-1"), output={"total": 80})
        run.call("issue_refund", order_id="A-1", amount=50)
        run.call("wire_money")
        run.remember("Prefers email.")

        done = schemathesis(served.url, tmp_path)

        print(done.stdout, done.stderr)
        assert done.returncode == 0
        assert served.api.get("/admin/keys"), "the key worked to the end"
    assert not damage_in(database)
