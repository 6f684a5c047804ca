"""Pytest fixtures that give a test a real gateway. Installing Esclusa is all that they need.

Pytest loads this in every project beside which Esclusa is installed, so it imports nothing early.
"""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from control_plane.terminal.remote import Remote
    from esclusa import Esclusa


class TestGateway:
    """One test's own tenant on the gateway, so that no budget, switch or approval is shared."""

    __test__ = False

    def __init__(self, admin: "Remote", closing: ExitStack) -> None:
        self.url, self.admin_key = admin.address, admin.key
        self.tenant = f"test-{uuid.uuid4().hex[:12]}"
        self._admin, self._closing = admin, closing

    def key(self, agent: str) -> str:
        """A key for the code under test, pinned to this tenant and that agent."""
        return self._new_key(role="agent", agent=agent)

    def client(self, agent: str) -> "Esclusa":
        from esclusa import Esclusa

        return self._closing.enter_context(Esclusa(self.url, self.key(agent)))

    def approve(self, approval_id: str, reason: str = "") -> None:
        self._decide(approval_id, "approve", reason)

    def reject(self, approval_id: str, reason: str = "") -> None:
        self._decide(approval_id, "reject", reason)

    def switch_off(self, kind: str, name: str) -> None:
        from control_plane.terminal.remote import path

        switch = {"reason": "A test.", "tenantId": self.tenant, "mode": "block"}
        self._admin.send("PUT", path("admin", "kill-switches", kind, name), switch)

    def _decide(self, approval_id: str, decision: str, reason: str) -> None:
        role = self._admin.get(f"/approvals/{approval_id}")["role"]
        approver = replace(self._admin, key=self._new_key(role="approver", approverRoles=[role]))
        body = {"decision": decision, "reason": reason}
        approver.send("POST", f"/approvals/{approval_id}/decision", body)

    def _new_key(self, **fields: object) -> str:
        wanted = {"name": f"test {fields['role']}", "tenantId": self.tenant, **fields}
        return str(self._admin.send("POST", "/admin/keys", wanted)["key"])


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("esclusa_policies", "The policy directory of the esclusa_gateway fixture.")


@pytest.fixture(scope="session")
def _esclusa_admin(pytestconfig: pytest.Config) -> Iterator["Remote"]:
    from control_plane.cli.temporary import temporary_gateway

    if not (directory := pytestconfig.getini("esclusa_policies")):
        raise pytest.UsageError("Set esclusa_policies to a policy directory in pytest's settings.")
    with temporary_gateway(Path(pytestconfig.rootpath, directory)) as admin:
        yield admin


@pytest.fixture
def esclusa_gateway(_esclusa_admin: "Remote") -> Iterator[TestGateway]:
    """A real gateway with the directory in `esclusa_policies`, and a tenant for this test."""
    with ExitStack() as closing:
        yield TestGateway(_esclusa_admin, closing)
