import pytest

from tests.support.api import Api


@pytest.fixture
def api(served):
    return Api(served.http)


def test_the_audit_log_says_who_changed_what_and_why(esclusa, api, run):
    api.approver("finance", name="desk").decide(run.call("wire_money"), reason="Invoice 7.")
    api.switch("tool", "shell", reason="It misbehaves.")
    audit = ("audit", "--tenant", api.tenant, "--since", "1h")
    _, switch, approval, key = (" ".join(line.split()) for line in esclusa(*audit).splitlines())
    assert switch.endswith(f"admin switch.set {api.tenant} tool shell It misbehaves.")
    assert approval.endswith("approved Invoice 7.")
    assert "approver key" in key
    assert [act["by"] for act in esclusa.json(*audit, "--by", "desk")["items"]] == ["desk"]
    assert "No acts" in esclusa(*audit, "--type", "run.erased")
