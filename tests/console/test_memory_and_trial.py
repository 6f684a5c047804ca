"""The pages that need a policy which keeps memory, and has a rule on trial."""

import re

import pytest

from tests.console.visitor import Visitor, controls_in, form_in, link_in, text_of
from tests.support.gateway import POLICY, damage_in, policy_directory, running

MORE = """
observe: [tool.approval, tool.schema]
memory:
  keep: true
  rules: [{kind: medical, privacy: internal, action: escalate, role: privacy}]
  kinds: {address: {schema: {type: object, required: [city]}}}
"""
HOME = {"kind": "address", "key": "home", "data": {"city": "Porto"}}


@pytest.fixture(scope="module")
def gateway(new_sqlite, tmp_path_factory):
    manifest = (POLICY / "esclusa.yaml").read_text().replace('"web/*"]', '"memory/*"]') + MORE
    manifest = manifest.replace("    spends:", "    trustedArguments: [order_id]\n    spends:")
    policy = policy_directory(tmp_path_factory.mktemp("policy"), manifest)
    with running(new_sqlite(), policy) as gateway:
        yield gateway


def page_of(visitor, check):
    return visitor.get(f"/memory/{check['classification']['id']}")


def recalled(api):
    return [found["content"] for found in api.run().search("lives")["passages"]]


def test_a_trial_says_what_would_have_stopped_and_in_which_runs(api, admin):
    assert "would have stopped nothing" in admin.read("/trial", tenantId=api.tenant)
    both, held = api.run(runId="both"), api.run(runId="held")
    both.call("search_web")
    both.call("get_order", order_id=1)
    for run in (both, held):
        run.call("wire_money")
    api.run().call("drop_database")
    page = admin.get(link_in(admin.get("", tenantId=api.tenant), "what they would have done"))
    assert "not enforced: tool.approval, tool.schema." in text_of(page)
    assert admin.runs_behind(page, "been denied") == ("1 run, with 1 matching check", {"both"})
    for figure in ("been held", "2 checks in 2 runs"):
        assert admin.runs_behind(page, figure) == (
            "2 runs, with 2 matching checks",
            {"both", "held"},
        )
    assert link_in(page, "both").endswith("#step-2")
    api.ok("DELETE", both.path, tenantId=api.tenant)
    assert "not enforced: 2 of the policies." in Visitor.of(api.approver()).read("/trial")


def test_a_rule_on_trial_is_not_overridden_by_the_approval_of_another(api, run):
    held = run.call("issue_refund", order_id="XX-9", amount=250)
    api.approver("finance").decide(held).raise_for_status()
    rules = api.get("/stats/rules", tenantId=api.tenant)["rules"]
    assert {rule["effect"]: rule["approved"] for rule in rules} == {"escalate": 1, "flag": 0}


def test_a_correction_is_what_runs_recall_and_the_old_text_is_history(api, run, admin, gateway):
    old = page_of(admin, run.remember("Lives in <Porto>.", **HOME))
    new = {"content": "Lives in\r\nLyon.", "data": '{"city": "Lyon"}', "reason": "Ticket 9."}
    page = admin.follow(admin.submit(old, "correct", **new))
    assert recalled(api) == ["Lives in\nLyon."]
    assert re.search("History.*kept Lives in Lyon.*superseded Lives in <Porto>", text_of(page))
    assert re.search("completed.*for admin: Ticket 9", admin.read(link_in(page, "correction-")))

    late = admin.submit(old, "correct", content="Lives in Rome.", reason="Ticket 10.")
    assert re.search("this is superseded.*Lives in Rome.*Ticket 10", text_of(late))
    gone = admin.follow(admin.submit(page, "delete", reason="Asked to."))
    assert (recalled(api), "Lyon" in gone.text, controls_in(gone)) == ([], False, [])
    assert damage_in(gateway.database) == []


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"data": "{city: 1}"}, "must be JSON"),
        ({"data": '{"city": NaN}'}, "not a finite number"),
        ({"data": '{"town": "Lyon"}'}, "city"),
        ({"content": "Pays with 4111 1111 1111 1111."}, "needs the user's consent"),
        ({"reason": " "}, "reason:"),
    ],
)
def test_a_refused_correction_changes_nothing_and_keeps_its_draft(api, run, admin, typed, cause):
    page = page_of(admin, run.remember("Lives in Porto.", **HOME))
    typed = {"content": "Lives in Lyon.", "reason": "Moved."} | typed
    refused = admin.submit(page, "correct", **typed)
    assert cause in re.search('role="alert"[^>]*>([^<]*)', refused.text.replace("&#39;", "'"))[1]
    assert form_in(refused, "correct")[1]["content"] == typed["content"]
    assert recalled(api) == ["Lives in Porto."]


def test_a_held_correction_goes_through_once_approved_and_a_keyless_original_goes(api, run, admin):
    privacy = api.approver("privacy")
    privacy.decide(run.remember("Lives with a cold.", kind="medical"))
    page = page_of(admin, run.remember("Lives with a cold.", kind="medical"))
    held = admin.submit(page, "correct", content="Lives well.", reason="Cured.")
    assert "waits for privacy" in text_of(held)
    privacy.decide({"approval": api.items("/approvals", status="pending")[0]})
    admin.follow(admin.submit(held, "correct"))
    assert [each["content"] for each in api.items("/memory")] == ["Lives well."]


def test_a_users_memory_is_listed_within_the_pins_and_changed_by_admins(api, run, admin, gateway):
    assert "Nothing is remembered" in Visitor.of(api.approver()).read("/memory")
    older, newer = run.remember("Older."), run.remember("Newer.")
    api.run(userOrEvent="other").remember("Not theirs.")
    first = admin.get("/memory", tenantId=api.tenant, owner=" user:42", limit=1)
    second = admin.read(link_in(first, "Older"))
    assert ("Newer." in first.text, "Older." in second, "theirs" in second) == (True, True, False)
    auditor = Visitor.of(api.with_key("auditor"))
    stranger = Visitor.of(api.with_key("admin", tenantId="other"))
    assert controls_in(page_of(auditor, newer)) == []
    assert "Newer." not in stranger.read("/memory")
    for visitor, status in ((auditor, 403), (stranger, 404)):
        for form in ("correct", "delete"):
            sent = visitor.submit(page_of(admin, newer), form, csrf=visitor.csrf, reason="Why not.")
            assert sent.status_code == status
    gateway.clock.advance(days=91)
    expired = page_of(Visitor.of(api), older)
    assert ("expired" in text_of(expired), len(controls_in(expired))) == (True, 1)
