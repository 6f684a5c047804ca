import re

import pytest

from control_plane.console.navigation import SECTIONS
from tests.console.visitor import Visitor, controls_in
from tests.support.api import unique

OPEN_TO_A_PIN = [t.path for tabs in SECTIONS.values() for t in tabs if t.needs != "reads_policy"]


@pytest.fixture
def held(api, run):
    api.switch("tool", "shell", reason="Only for this tenant.")
    return run.call("issue_refund", order_id="A-77", amount=250)["approval"]["id"]


def test_an_auditor_sees_no_controls_and_can_work_none(api, run, held):
    auditor, target = Visitor.of(api.with_key("auditor")), {"kind": "tool", "name": "shell"}
    pages = [auditor.get(path) for path in ("", f"/approvals/{held}", "/switches", "/policies")]
    pages += [auditor.get("/run", id=run.id), auditor.get("/policies/version", version="active")]
    for page in pages:
        assert (page.status_code, controls_in(page)) == (200, [])
        assert "/switches/new" not in page.text
    why = {"reason": "Why not."}
    attempts = [
        auditor.post(f"/approvals/{held}", {"decision": "approve"}),
        auditor.get("/switches/new", **target),
        auditor.post("/switches/new", why, **target),
        auditor.post("/switches/lift", why, **target, tenantId=api.tenant),
        auditor.post("/policies/activate", why | {"version": "active"}),
        auditor.post("/policies/rollback", why | {"version": run.step()["policyVersion"]}),
    ]
    assert {attempt.status_code for attempt in attempts} == {403}


def test_no_page_shows_anything_beyond_the_pins(api, run, held):
    memory = run.remember("Lives in Tromso.")["classification"]["id"]
    run.grade("secret_grade", True)
    api.ok(
        "POST", "/admin/prompts/secret_prompt/versions", {"content": "x", "tenantId": api.tenant}
    )
    stranger, other_agent = (
        Visitor.of(api.with_key("admin", approverRoles=["finance"], **pins))
        for pins in ({"tenantId": unique("other")}, {"tenantId": api.tenant, "agent": "researcher"})
    )
    of_the_run = [run.id, "A-77", "Tromso", "secret_grade", "approval_required"]
    of_the_tenant = [*of_the_run, api.tenant, "Only for this", "secret_prompt"]
    for visitor, hidden in ((stranger, of_the_tenant), (other_agent, of_the_run)):
        for path in (*OPEN_TO_A_PIN, "/runs?q=A-77"):
            page = visitor.get(path)
            shown = [word for word in hidden if word in page.text and word not in path]
            assert (path, page.status_code, shown) == (path, 200, [])
        for path in (f"/run?id={run.id}", f"/approvals/{held}", f"/memory/{memory}"):
            assert visitor.get(path).status_code == 404
    attempts = [
        stranger.get("/prompt", name="secret_prompt", tenantId=api.tenant),
        stranger.get("/run/scenario", id=run.id, tenantId=api.tenant),
        stranger.get("", tenantId=api.tenant),
        stranger.post(f"/approvals/{held}", {"decision": "approve"}),
        stranger.get("/switches/new", kind="tool", name="shell", tenantId=api.tenant),
    ]
    assert {attempt.status_code for attempt in attempts} == {404}
    assert stranger.get("/policies").status_code == 403
    assert "stopped 0 of 0" in stranger.read("/switches/new", kind="tool", name="*")


def test_only_an_approver_who_may_decide_is_offered_the_buttons(api, held):
    def controls(approver):
        return controls_in(Visitor.of(approver).get("/approvals"))

    assert controls(api.approver("finance")) == [f"/approvals/{held}"]
    assert controls(api.approver("lead")) == []
    assert controls(api.approver("finance", name="user:42")) == []


def test_an_approver_can_open_every_section_that_is_offered(api, run, held):
    approver = Visitor.of(api.approver("finance"))
    for tab in (tab for tabs in SECTIONS.values() for tab in tabs if not tab.needs):
        page = approver.get(tab.path)
        assert page.status_code == 200
        assert not re.search("/console/(policies|prompt)", page.text)
    assert "verifies" in approver.read("/run", id=run.id)


def test_a_pinned_admin_is_not_offered_to_lift_a_switch_on_every_tenant(api, admin):
    target = {"kind": "model", "name": api.tenant}
    admin.post("/switches/new", {"reason": "Everywhere."}, **target)
    page = Visitor.of(api.with_key("admin", tenantId=api.tenant)).get("/switches")
    admin.post("/switches/lift", {"reason": "Over."}, **target)
    assert ("Everywhere." in page.text, controls_in(page)) == (True, [])
