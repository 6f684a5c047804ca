"""Where a page that misled would do harm."""

import re

from playwright.sync_api import expect

from tests.support.api import call, codes

REFUND = {"order_id": "A-1", "amount": 250}


def test_lifting_a_tripwires_row_leaves_the_operators_switch(api, run, page):
    for attempt in range(2):
        run.report(run.call("shell", attempt=attempt), "failed")
    api.switch("tool", "shell", reason="By hand.")
    page.goto("/console/switches")
    row = page.get_by_role("row").filter(has_text="Tripped by")
    row.get_by_label("Reason to lift").press_sequentially("Up.\n")
    expect(row).to_have_count(0)
    assert [reason["switch"]["reason"] for reason in run.call("shell")["reasons"]] == ["By hand."]


def test_a_block_is_replaced_only_by_someone_who_was_warned(api, run, page):
    page.goto("/console/switches/new?kind=policy&name=tool.approval&mode=bypass")
    api.switch("policy", "tool.approval", mode="block", reason="Paid twice.")
    page.get_by_label("Reason").press_sequentially("Slow.\n")
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile("replace the block.*Paid twice", re.S)
    )
    expect(page.get_by_label("Reason")).to_have_value("Slow.")
    assert codes(run.call("wire_money")) == ["kill_switch"]
    page.get_by_label("Replace it").check()
    page.get_by_role("button", name="Bypass").click()
    expect(page.get_by_label("Switches in force")).to_contain_text("bypass of")


def test_a_tenant_typed_with_a_space_is_found_and_stopped(api, run, page):
    run.call("search_web")
    page.goto("/console/runs")
    page.get_by_label("Tool").press_sequentially("search_web \n")
    expect(page).to_have_url(re.compile("tool="))
    expect(page.get_by_role("link", name=run.id)).to_be_visible()
    page.goto("/console/switches")
    page.get_by_label("Kind").select_option("tenant")
    page.get_by_label("Name").fill(f"{api.tenant} ")
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Reason").press_sequentially("Leak.\n")
    expect(page.get_by_label("Switches in force")).to_be_visible()
    assert codes(run.call("search_web")) == ["kill_switch"]


def test_the_preview_of_a_policys_switch_says_what_would_happen(api, page):
    def story(run):
        first = run.check(userMessages=["Hello."], toolCalls=[call("search_web")])
        results = [{"callId": first["callId"], "status": "success"}] * (
            first["decision"] == "allow"
        )
        step = run.step(toolResults=results, toolCalls=[call("search_web", q=n) for n in range(2)])
        return [first, *step["checks"], run.retrieve("web/faq"), run.answer()]

    def preview(name, mode):
        page.goto(f"/console/switches/new?kind=policy&name={name}&mode={mode}")
        return " ".join(page.locator("main").inner_text().split())

    story(api.run())
    assert re.search("stopped 3 of 5.*every call of every tool", preview("tool.budget", "block"))
    assert re.search("no approval.*issue_refund, wire_money", preview("tool.approval", "bypass"))
    assert re.search("1 step brought a result.*remembers", preview("result.watch", "bypass"))
    assert "denied or held" not in preview("result.watch", "bypass")
    for boundary in ("result", "message"):
        assert re.search(f"stopped 2 of 5.*a {boundary}", preview(f"{boundary}.watch", "block"))
    for boundary in ("result", "message"):
        api.switch("policy", f"{boundary}.watch", mode="block")
        assert [check["decision"] for check in story(api.run())].count("deny") == 2
        api.lift("policy", f"{boundary}.watch")
