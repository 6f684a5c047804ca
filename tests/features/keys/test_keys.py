import re

import pytest

from tests.support.api import Api, unique
from tests.support.gateway import everything_stored


def test_every_route_but_the_probes_needs_a_key(gateway):
    for path, operations in gateway.http.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            is_probe = path in ("/healthz", "/readyz")
            assert ("security" in operation) != is_probe
            url = re.sub(r"{\w+}", "tool", path)
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                response = gateway.http.request(method, url, headers=headers)
                assert response.status_code == (200 if is_probe else 401), path


@pytest.mark.parametrize(
    ("role", "method", "path"),
    [
        ("auditor", "POST", "/evaluate"),
        ("approver", "POST", "/evaluate"),
        ("auditor", "POST", "/runs/r/close"),
        ("auditor", "POST", "/approvals/a/decision"),
        ("auditor", "PUT", "/admin/kill-switches/tool/shell"),
        ("approver", "DELETE", "/admin/kill-switches/tool/shell"),
        ("agent", "GET", "/admin/kill-switches"),
        ("agent", "GET", "/admin/budgets"),
        ("agent", "GET", "/admin/keys"),
        ("agent", "POST", "/admin/keys"),
        ("auditor", "DELETE", "/admin/keys/k"),
    ],
)
def test_the_wrong_role_is_forbidden(api, role, method, path):
    assert api.with_key(role).request(method, path).status_code == 403


def test_what_belongs_to_another_tenant_does_not_exist(api, run):
    approval = run.call("wire_money")["approval"]["id"]
    owned = api.with_key("agent", tenantId=api.tenant)
    other = api.with_key("admin", tenantId=unique("other"))

    for path in (run.path, f"{run.path}/events", f"/approvals/{approval}"):
        assert other.request("GET", path).status_code == 404
    for path in ("/runs", "/approvals", "/admin/budgets", "/admin/kill-switches", run.path):
        assert other.request("GET", path, tenantId=api.tenant).status_code == 404
    assert other.get("/runs")["items"] == other.get("/approvals")["items"] == []
    assert run.on(other).close().status_code == 404
    assert other.request("DELETE", f"/admin/keys/{owned.key_id}").status_code == 404
    assert [key["id"] for key in other.get("/admin/keys")["items"]] == [other.key_id]


def test_an_agent_key_reads_only_the_runs_within_its_pins(api, run):
    run.call("wire_money")
    researcher = api.with_key("agent", tenantId=api.tenant, agent="researcher")
    assert researcher.request("GET", run.path).status_code == 404
    assert researcher.items("/runs") == researcher.items("/approvals") == []


def test_a_pinned_admin_passes_its_pins_on(api):
    pinned = api.with_key("admin", tenantId=api.tenant, agent="support")
    wanted = {"name": "n", "role": "admin"}
    made = pinned.ok("POST", "/admin/keys", wanted)
    assert (made["tenantId"], made["agent"]) == (api.tenant, "support")
    assert pinned.request("POST", "/admin/keys", wanted | {"tenantId": "x"}).status_code == 404
    assert pinned.request("POST", "/admin/keys", wanted | {"agent": "x"}).status_code == 403
    assert pinned.request("PUT", "/admin/kill-switches/tool/*", {"reason": "r"}).status_code == 403


def test_a_key_is_stored_hashed_and_stops_working_when_revoked(gateway, api):
    agent = api.with_key("agent")
    assert agent.run().send().status_code == 200
    assert agent.key not in everything_stored(gateway.database)
    api.ok("DELETE", f"/admin/keys/{agent.key_id}")
    assert agent.run().send().status_code == agent.request("GET", "/runs").status_code == 401


def test_the_last_admin_cannot_lock_everyone_out(gateway):
    api = Api(gateway.http)
    first = api.get("/admin/keys")["items"][0]
    assert api.request("DELETE", f"/admin/keys/{first['id']}").status_code == 409
