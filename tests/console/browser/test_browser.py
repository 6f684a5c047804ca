"""The console's main paths, walked in a browser."""

from playwright.sync_api import expect

from tests.support.api import call, codes

PHONE = {"width": 360, "height": 740}
REFUND = {"order_id": "A-1", "amount": 250}


def test_a_blocked_run_is_found_read_and_taken_away_as_a_test(api, page):
    api.run(runId="fine").call("search_web")
    api.run(runId="ticket/7", goal="<b>Tidy</b>\u202e up").call("drop_database")
    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_label("Status").select_option("policy_blocked")
    page.get_by_role("button", name="Filter").click()
    expect(page).to_have_url("/console/runs?status=policy_blocked")
    expect(page.get_by_role("link", name="fine")).to_have_count(0)
    page.get_by_role("link", name="ticket/7").click()
    expect(page.locator("#step-1")).to_contain_text("not_permitted")
    expect(page.get_by_text(r"<b>Tidy</b>\u202e up")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download test").click()
    assert download.value.suggested_filename == "ticket-7.scenario.yaml"


def test_a_refund_approved_on_a_phone_is_redeemed(run, page):
    run.call("issue_refund", **REFUND)
    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="Approvals").click()
    page.get_by_label("Reason").fill("The photo shows the damage.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert run.call("issue_refund", **REFUND)["decision"] == "allow"


def test_a_tool_killed_from_its_check_is_denied_next_time(run, page):
    run.call("search_web", q="first")
    page.goto(f"/console/run?id={run.id}")
    page.get_by_role("link", name="Switch off tool").click()
    expect(page.locator("#preview")).to_contain_text("stopped 1 of 1")
    page.get_by_label("Reason").press_sequentially("It leaks queries.\n")
    expect(page.get_by_label("Switches in force")).to_contain_text("It leaks queries.")
    assert codes(run.call("search_web", q="second")) == ["kill_switch"]


def test_the_inbox_updates_around_a_reason_that_is_being_typed(api, operator, page):
    taken, mine = (api.run().call("issue_refund", **REFUND) for _ in range(2))
    page.goto("/console/approvals")
    reason = page.locator(f"#{mine['approval']['id']}").get_by_label("Reason")
    reason.fill("Half a thou")
    operator.decide(taken)
    api.run().call("wire_money", amount=1)
    expect(page.locator(".card").last).to_contain_text("wire_money")
    expect(page.locator(".card").first.get_by_role("button", name="Approve")).to_be_disabled()
    expect(reason).to_have_value("Half a thou")
    expect(reason).to_be_focused()


def test_no_page_is_wider_than_a_phone(api, page):
    long = "w" * 200
    run = api.run(runId=long, goal=long, userOrEvent=long)
    run.step(toolCalls=[call(long), call("wire_money", **{long: long})], userMessages=[long])
    api.switch("source", long, reason=long)
    page.set_viewport_size(PHONE)
    for path in ("", f"/runs?user={long}", f"/run?id={long}", "/approvals", "/switches", "/rules"):
        page.goto(f"/console{path}")
        assert page.evaluate("() => document.documentElement.scrollWidth") == PHONE["width"], path


def test_a_family_is_walked_down_and_up_and_taken_away_whole(api, page):
    root = api.run(runId="root")
    child = root.child(root.call("shell"), runId="<b>child")
    child.child(child.call("shell"), runId="leaf/1").call("wire_money")
    page.goto(f"/console/run?id=root&tenantId={api.tenant}")
    expect(page.locator("#step-1")).to_contain_text("Delegated to support, as the run <b>child")
    page.get_by_role("navigation", name="Runs below").get_by_role("link", name="leaf/1").click()
    expect(page.locator("#step-1")).to_contain_text("wire_money")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as a test").click()
    assert download.value.path().read_text().count("delegatedBy") == 2
    page.get_by_role("link", name="root", exact=True).click()
    expect(page.get_by_role("heading", name="Run root")).to_be_visible()
