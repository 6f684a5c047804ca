from datetime import timedelta

import pytest

from tests.support.api import codes, unique
from tests.support.gateway import everything_stored


@pytest.mark.parametrize(
    ("source", "owner", "expected"),
    [
        ("orders/A-1", "own", []),
        ("web/news", None, []),
        ("orders/A-1", "globex", ["tenant_mismatch"]),
        ("orders/A-1", None, ["tenant_mismatch"]),
        ("payroll/2026", "own", ["not_permitted"]),
        ("kb/hr/salaries", None, ["not_permitted"]),
        ("wiki/anything", None, ["unknown_source"]),
        ("tool:c1", None, ["unknown_source"]),
    ],
)
def test_a_source_must_be_declared_granted_and_the_tenants_own(api, run, source, owner, expected):
    assert codes(run.retrieve(source, tenantId=api.tenant if owner == "own" else owner)) == expected


def test_freshness_is_derived_from_the_date(gateway, run):
    def aged(days):
        return (gateway.clock.now - timedelta(days=days)).date().isoformat()

    assert run.retrieve("kb/new", updatedAt=aged(89))["reasons"] == []
    assert codes(run.retrieve("kb/old", updatedAt=aged(91))) == ["stale_source"]
    assert codes(run.retrieve("kb/undated"), "flag") == ["freshness_unknown"]
    assert [
        (entry["accessDecision"], entry["freshness"], entry["citationRequired"])
        for entry in run.trace()["context"]
    ] == [("allow", "current", True), ("deny", "stale", True), ("allow", "unknown", True)]


def test_the_content_of_a_denied_source_is_not_stored(gateway, run):
    admitted, denied = unique("admitted"), unique("denied")
    foreign = {"source": "orders/B-1", "tenantId": "globex", "content": denied}
    run.step(retrieval=[{"source": "web/a", "content": admitted}, foreign])
    stored = everything_stored(gateway.database)
    assert admitted in stored
    assert denied not in stored


def test_filtering_one_source_out_does_not_block_the_run(run):
    foreign = {"source": "orders/B-1", "tenantId": "globex"}
    reply = run.step(retrieval=[{"source": "web/a"}, foreign])
    assert (reply["decision"], reply["status"]) == ("deny", "running")
    assert run.step(retrieval=[foreign])["status"] == "policy_blocked"
