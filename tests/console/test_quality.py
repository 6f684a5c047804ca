"""The pages of prompts, and of grades compared."""

import re

import pytest

from control_plane.features.compare.axis import Axis
from control_plane.features.compare.model import Group
from tests.console.visitor import Visitor, controls_in, form_in, link_in, text_of
from tests.support.api import unique


@pytest.fixture
def owner(api):
    return Visitor.of(api.with_key("admin", tenantId=api.tenant))


def push(api, content, name="support", **more):
    new = {"content": content, "tenantId": api.tenant} | more
    return api.ok("POST", f"/admin/prompts/{name}/versions", new)


def release(api):
    return api.get("/admin/prompts/support", tenantId=api.tenant)["release"]


def test_a_version_is_read_rolled_out_and_rolled_back_once(api, owner):
    old = push(api, "Be kind.\nAsk <first>.")["version"]
    new = push(api, "Be kind.\nBe quick.", activate=False)["version"]
    page = owner.get("/prompt", name="support", version=new)
    assert re.search(f"from the active version, {old}.*-Ask <first>.\\+Be quick", text_of(page))

    refused = owner.submit(page, "activate", percent="250", reason="Shorter.")
    assert (refused.status_code, form_in(refused, "activate")[1]["reason"]) == (422, "Shorter.")
    assert owner.submit(refused, "activate", percent="").status_code == 422
    page = owner.follow(owner.submit(refused, "activate", percent="12.5"))
    assert release(api)["rollout"] == {"version": new, "share": 0.125}
    assert f"{old} active 87.5% of runs {new} rollout 12.5% of runs" in owner.read("/prompts")

    push(api, "Be kind.\nBe quick.")
    late = owner.submit(page, "rollback", reason="Too curt.")
    assert (late.status_code, release(api)["active"]) == (409, new)
    page = owner.follow(owner.submit(late, "rollback"))
    assert f"Rolled back to {old}: Too curt." in text_of(page)


def test_a_version_leads_to_its_runs_and_says_when_it_is_switched_off(api, owner):
    label = push(api, "Be kind.")["promptVersion"]
    api.run(runId="its", promptVersion=label).step()
    api.run().step()
    page = owner.get(link_in(owner.get("/run", id="its"), label))
    assert owner.runs_behind(page, "Its runs") == ("1 run", {"its"})
    api.switch("prompt", "support@*")
    assert f"switched off for {api.tenant}" in owner.read("/prompts")


def test_a_prompt_is_changed_only_by_an_admin_of_its_scope(api, owner, admin):
    name = unique("shared")
    for text in ("One.", "Two."):
        push(api, text, name, tenantId=None)
    page = admin.get("/prompt", name=name)
    auditor = Visitor.of(api.with_key("auditor"))
    for visitor in (owner, auditor):
        assert controls_in(visitor.get("/prompt", name=name)) == []
        assert visitor.submit(page, "rollback", csrf=visitor.csrf, reason="Mine.").is_client_error
    assert api.get(f"/prompts/{name}")["content"] == "Two."
    push(api, "Private.")
    stranger, approver = Visitor.of(api.with_key("admin", tenantId="x")), Visitor.of(api.approver())
    assert stranger.get("/prompt", name="support", tenantId=api.tenant).status_code == 404
    assert "/console/prompts" not in approver.get("/grades").text


def test_many_versions_are_paged(api, owner):
    oldest, _, _ = (push(api, text)["version"] for text in "abc")
    first = owner.get("/prompt", name="support", limit=2)
    row = f"<code>{oldest}</code></a></td>"
    assert (row in first.text, row in owner.get(link_in(first, "Older")).text) == (False, True)


def test_groups_are_drawn_with_their_intervals_and_two_are_judged(api, owner):
    assert "No run has a grade yet" in owner.read("/grades")
    for nth in range(20):
        (run := api.run(model="<old>" if nth < 10 else "new")).step()
        run.grade("resolved", nth < 9 or nth == 19)
    api.run().step()
    page = owner.get("/grades", by="model")
    assert re.search("<old>.*0.9 0.5958 to 0.9821 10 of 10.*None was named Not gr", text_of(page))
    assert '<line x1="59.58%" x2="98.21%"' in page.text
    assert "not split at random" in text_of(page)
    pair = {"by": "model", "baseline": "<old>", "candidate": "new"}
    assert "new is worse than <old>, beyond chance" in owner.read("/grades", **pair)
    assert "new is better than" in owner.read("/grades", **pair, lowerIsBetter=1)
    assert "has neww, so" in owner.read("/grades", **pair | {"candidate": "neww"})
    same = owner.get("/grades", **pair | {"candidate": "<old>"})
    assert (same.status_code, "must differ" in text_of(same)) == (422, True)
    other_agent = Visitor.of(api.with_key("auditor", tenantId=api.tenant, agent="researcher"))
    assert "resolved" not in other_agent.read("/grades")


@pytest.mark.parametrize(
    ("mean", "interval", "axis"),
    [(0.5, (0.4, 0.6), (0, 1)), (3, (-2, 8), (-2, 8)), (7, None, (6, 8)), (None, None, (0, 1))],
)
def test_an_axis_holds_every_interval_and_has_a_length(mean, interval, axis):
    group = Group(
        value="a", runs=1, graded=1, mean=mean, interval=interval, denial_rate=0, cost_usd=0
    )
    assert Axis.of_groups([group]) == axis
