import pytest

from tests.support.api import Api


@pytest.fixture
def api(served):
    return Api(served.http)


def test_a_key_works_from_its_making_to_its_revocation(esclusa, api):
    made = esclusa("keys", "create", "audit", "--role", "auditor", "--tenant", api.tenant)
    auditor = esclusa.using(ESCLUSA_KEY=made.split()[-1])
    [key] = auditor.json("keys", "list")["items"]
    assert key["id"] in auditor("keys", "list")
    assert "role admin" in auditor.fails("keys", "revoke", key["id"])
    esclusa("keys", "revoke", key["id"])
    assert "Check ESCLUSA_KEY" in auditor.fails("keys", "list")


def test_a_key_may_approve_for_several_roles(esclusa):
    roles = ("--approver-role", "finance", "--approver-role", "lead")
    key = esclusa.json("keys", "create", "desk", "--role", "approver", *roles)
    assert key["approverRoles"] == ["finance", "lead"]
