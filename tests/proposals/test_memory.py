from datetime import datetime, timedelta

import pytest

from tests.support.api import codes
from tests.support.gateway import everything_stored

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_a_write_records_its_class_owner_retention_and_deletion_path(run):
    check = run.remember("📬 ana@example.com", kind="user_preference")
    found = check["classification"]
    assert (found["kind"], found["privacy"]) == ("user_preference", "personal")
    assert found["findings"] == [{"type": "email", "start": 2, "end": 17}]
    assert (found["owner"], found["deletionPath"]) == ("user:42", f"/memory/{found['id']}")
    [recorded] = run.trace()["policyChecks"]
    assert recorded["classification"] == found
    kept = datetime.fromisoformat(found["expiresAt"]) - datetime.fromisoformat(recorded["at"])
    assert kept == timedelta(days=90)


@pytest.mark.parametrize(
    ("content", "consent", "privacy", "expected"),
    [
        ("Prefers tea.", False, "internal", []),
        ("Call +34 612 345 678.", False, "personal", []),
        ("Card 4111 1111 1111 1111.", False, "sensitive", ["consent_required"]),
        ("Card 4111 1111 1111 1111.", True, "sensitive", []),
        ('{"a": "x\\nES9121000418450200051332"}', False, "sensitive", ["consent_required"]),
        (f"Token {TOKEN}", True, "secret", ["secret_in_memory"]),
    ],
)
def test_the_server_derives_the_class(run, content, consent, privacy, expected):
    check = run.remember(content, consent=consent)
    assert (check["classification"]["privacy"], codes(check)) == (privacy, expected)


def test_what_was_kept_out_of_memory_is_kept_out_of_the_store(gateway, run):
    run.remember("Pays with 5555 5555 5555 4444, thanks.")
    assert "5555 5555" not in everything_stored(gateway.database)
    assert run.trace()["memoryWrites"][0]["content"] == "Pays with [masked:card], thanks."


def test_what_rests_on_an_untrusted_source_waits_for_a_reviewer(api, run):
    run.retrieve("web/a")
    run.retrieve("orders/A-1", tenantId=api.tenant)
    run.report(run.call("get_order", "trusted", order_id="A-1"))
    run.report(run.call("search_web", "untrusted"))

    assert run.remember("A.", sources=["user", "orders/A-1", "tool:trusted"])["reasons"] == []
    for source in ("web/a", "tool:untrusted", "orders/never-seen"):
        check = run.remember(f"From {source}.", sources=[source])
        assert (codes(check), check["approval"]["role"]) == (["untrusted_source"], "reviewer")
