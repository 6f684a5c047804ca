"""The commands of docs/operations.md, run as written beside a gateway that is serving."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.deploy.compose import ROOT, installed
from tests.replicas.cluster import POLICY, outcome
from tests.support.api import Api
from tests.support.gateway import running


@dataclass
class Site:
    heading: str
    live: str
    restored: str
    folder: Path
    programs: Path
    variables: dict[str, str]

    def back_up(self):
        self._run(self._documented()[0])

    def restore(self):
        self._run(self._documented()[1])

    def _documented(self):
        page = (ROOT / "docs/operations.md").read_text()
        section = page.split(f"\n### {self.heading}\n")[1].split("\n##")[0]
        return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)

    def _run(self, script):
        path = f"{self.programs}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        env = os.environ | self.variables | {"PATH": path}
        subprocess.run(["sh", "-ec", script], cwd=self.folder, env=env, check=True, timeout=120)


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def site(request, tmp_path):
    if request.param == "SQLite":
        urls = (f"sqlite:///{tmp_path}/{name}.db" for name in ("esclusa", "restored"))
        shell = Path(shutil.which("sqlite3") or installed("sqlite", "sqlite3"))
        return Site(request.param, *urls, tmp_path, shell.parent, {})
    server = request.getfixturevalue("own_postgres")
    urls = map(server.url, ("esclusa", "restored"))
    variables = {"PGHOST": "127.0.0.1", "PGPORT": str(server.port), "PGUSER": "esclusa"}
    return Site(request.param, *urls, tmp_path, server.binaries, variables)


def test_a_restore_keeps_all_before_the_backup_and_forgets_all_after_it(site):
    with running(site.live, POLICY) as gateway:
        api = gateway.api
        run, agent = api.run(), api.with_key("agent", tenantId=api.tenant)
        run.call("book_seats", amount=6)
        run.call("send_email", key="before")
        api.approver("reviewer").decide(run.call("read_payroll")).raise_for_status()
        api.switch("tool", "get_order")
        events = run.events()
        site.back_up()
        assert outcome(run.call("book_seats", amount=4)) == "allow"
        assert outcome(run.call("send_email", key="after")) == "allow"
        assert outcome(run.call("read_payroll")) == "allow"
        api.switch("tool", "call_carrier")
        api.ok("DELETE", f"/admin/keys/{agent.key_id}")

    site.restore()

    with running(site.restored, policies=None) as gateway:
        assert run.on(Api(gateway.http, tenant=api.tenant)).events() == events
        run = run.on(Api(gateway.http, agent.key, api.tenant))  # the revoked key works again
        assert outcome(run.call("book_seats", amount=5)) == "budget_exceeded"
        assert outcome(run.call("send_email", key="before")) == "duplicate_call"
        assert outcome(run.call("get_order")) == "kill_switch"

        assert outcome(run.call("book_seats", amount=4)) == "allow"
        assert outcome(run.call("send_email", key="after")) == "allow"
        assert outcome(run.call("read_payroll")) == "allow"
        assert outcome(run.call("call_carrier")) == "allow"
