"""The console as an on-call engineer and an approver use it."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from control_plane.app import set_up
from control_plane.console.navigation import SECTIONS
from control_plane.settings import Settings
from tests.console.browser.conftest import PHONE, REFUND
from tests.support.api import ADMIN_KEY, Api, call, codes, unique


def send(field, text):
    field.fill(text)
    field.press("Enter")


def decide(card, reason, button="Approve"):
    card.get_by_label("Reason").fill(reason)
    card.get_by_role("button", name=button).click()


def sign_in(page, key):
    send(page.get_by_label("Key"), key)


def test_a_blocked_run_is_found_read_and_taken_away_as_a_test(api, page):
    api.run(runId="fine").call("search_web")
    api.run(runId="ticket/7", goal="<b>Tidy</b>\u202e up").call("drop_database")
    page.goto("/console")
    page.locator(".tiles").get_by_role("link", name="Denied").click()
    expect(page.locator("#total")).to_have_text("1 run, with 1 matching check")
    page.get_by_role("link", name="Runs", exact=True).first.click()
    page.get_by_label("Status").select_option("policy_blocked")
    page.get_by_role("button", name="Filter").click()
    expect(page).to_have_url("/console/runs?status=policy_blocked")
    expect(page.get_by_role("link", name="fine")).to_have_count(0)
    page.get_by_role("link", name="ticket/7").click()
    expect(page.locator("#step-1")).to_contain_text("not_permitted")
    expect(page.get_by_text(r"<b>Tidy</b>\u202e up")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as a test").click()
    assert download.value.suggested_filename == "ticket-7.scenario.yaml"


def test_a_tool_killed_from_its_check_is_denied_next_time(run, page):
    run.call("search_web", q="first")
    page.goto(f"/console/run?id={run.id}")
    page.get_by_role("link", name="Switch off tool").click()
    expect(page.locator("#preview")).to_contain_text("stopped 1 of 1")
    send(page.get_by_label("Reason"), "It leaks queries.")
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
    memory = run.remember(long, kind=long, key=long)["classification"]["id"]
    api.run(model=long).step()
    run.grade(long, 1)
    api.ok(
        "POST", f"/admin/prompts/{long[:99]}/versions", {"content": long, "tenantId": api.tenant}
    )
    api.switch("source", long, reason=long)
    page.set_viewport_size(PHONE)
    tabs = [tab.path for tabs in SECTIONS.values() for tab in tabs if tab.needs != "reads_policy"]
    queries = {"/runs": f"?user={long}", "/grades": "?by=model"}
    items = [f"/run?id={long}", f"/prompt?name={long[:99]}", f"/memory/{memory}"]
    for path in (*(tab + queries.get(tab, "") for tab in tabs), *items):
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


def test_a_run_is_searched_for_and_its_hold_prompt_and_memory_are_put_right(api, operator, page):
    for text in ("Be kind.", "Be curt."):
        label = operator.ok("POST", "/admin/prompts/desk/versions", {"content": text})[
            "promptVersion"
        ]
    run = api.run(goal="Mend the kettle", promptVersion=label)
    run.call("wire_money")
    run.remember("Lives in Porto.", key="city")
    page.set_viewport_size(PHONE)
    page.goto("/console/switches")
    page.get_by_label("Kind").select_option("policy")
    expect(page.get_by_label("Name")).to_have_attribute("list", "names-policy")
    send(page.get_by_role("searchbox"), "kettle")
    page.get_by_role("link", name=run.id).click()

    page.get_by_text("Was this hold wrong?").click()
    page.get_by_label("Why (optional)").fill("It was our own account.")
    page.context.clear_cookies()  # the login ends while the form is open
    page.get_by_role("button", name="This hold was wrong").click()
    sign_in(page, operator.key)
    expect(page.get_by_label("Why (optional)")).to_have_value("It was our own account.")
    page.get_by_role("button", name="This hold was wrong").click()
    expect(page.locator("#step-1")).to_contain_text("wrong hold")
    expect(page.get_by_label("Why (optional)")).to_have_value("")

    page.get_by_role("link", name=label).click()
    send(page.get_by_label("Reason to roll back"), "Too curt.")
    expect(page.locator("#history")).to_contain_text("Too curt.")
    assert operator.get("/prompts/desk")["content"] == "Be kind."

    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_role("link", name="Memory").click()
    page.get_by_role("link", name="Lives in Porto.").click()
    page.get_by_label("What should be remembered").fill("Lives in Lyon.")
    send(page.get_by_label("Reason to correct it"), "Moved.")
    expect(page.locator("#history")).to_contain_text("superseded")
    send(page.get_by_label("Reason to delete it"), "Asked to.")
    expect(page.get_by_role("heading", level=1)).to_contain_text("deleted")


def test_lifting_a_tripwires_row_leaves_the_operators_switch(api, run, page):
    for attempt in range(2):
        run.report(run.call("shell", attempt=attempt), "failed")
    api.switch("tool", "shell", reason="By hand.")
    page.goto("/console/switches")
    row = page.get_by_role("row").filter(has_text="Tripped by")
    send(row.get_by_label("Reason to lift"), "Up.")
    expect(row).to_have_count(0)
    assert [reason["switch"]["reason"] for reason in run.call("shell")["reasons"]] == ["By hand."]


def test_a_block_is_replaced_only_by_someone_who_was_warned(api, run, page):
    page.goto("/console/switches/new?kind=policy&name=tool.approval&mode=bypass")
    api.switch("policy", "tool.approval", mode="block", reason="Paid twice.")
    send(page.get_by_label("Reason"), "Slow.")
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
    send(page.get_by_label("Tool"), "search_web ")
    expect(page).to_have_url(re.compile("tool="))
    expect(page.get_by_role("link", name=run.id)).to_be_visible()
    page.goto("/console/switches")
    page.get_by_label("Kind").select_option("tenant")
    page.get_by_label("Name").fill(f"{api.tenant} ")
    page.get_by_role("button", name="Preview").click()
    send(page.get_by_label("Reason"), "Leak.")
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


def test_a_late_decision_shows_who_decided_and_keeps_the_comment(api, run, page):
    held = run.call("wire_money")
    page.goto(f"/console/approvals/{held['approval']['id']}")
    api.approver("finance", name="desk").decide(held, "reject", "Wrong account.")
    decide(page, "I rang them.")
    said = re.compile("not recorded.*desk rejected it.*Wrong account.*I rang them", re.S)
    expect(page.get_by_role("alert")).to_contain_text(said)


def test_drafts_outlast_another_decision_and_the_end_of_the_login(api, operator, page):
    ids = [api.run().call("wire_money")["approval"]["id"] for _ in range(2)]
    page.goto("/console/approvals")
    first, second = (page.locator(f"#{each}") for each in ids)
    second.get_by_label("Reason").fill("Half a thought")
    decide(first, "Fine.")
    expect(first).to_have_count(0)
    expect(second.get_by_label("Reason")).to_have_value("Half a thought")
    page.context.clear_cookies()
    second.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("was not done")
    sign_in(page, operator.key)
    expect(page).to_have_url(f"/console/approvals/{ids[1]}")
    expect(second.get_by_label("Reason")).to_have_value("Half a thought")
    second.get_by_role("button", name="Reject").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert api.get(f"/approvals/{ids[1]}")["decisionReason"] == "Half a thought"


def test_history_opens_with_the_latest_decision_and_pages_both_ways(api, operator, page):
    held = [api.run().call("wire_money") for _ in range(4)]
    for nth in (1, 2, 3, 0):
        operator.decide(held[nth], reason=f"Reason {nth}.")
    page.goto("/console/approvals")
    expect(page.locator("#settled .prose").first).to_contain_text("Reason 0.")
    page.goto("/console/approvals/history?limit=1")
    for link, nth in [("Older", 3), ("Older", 2), ("Newer", 3), ("Newer", 0)]:
        page.get_by_role("link", name=link).click()
        expect(page.locator("td.prose")).to_contain_text(f"Reason {nth}.")


def test_a_card_speaks_to_the_approver(run, page):
    run.report(run.call("get_order", order_id="A-1"), output={"total": 250})
    run.call("issue_refund", **REFUND)
    page.goto("/console/approvals")
    expect(page.locator(".arguments")).to_contain_text("From the result of get_order")
    expect(page.locator(".reason p")).to_have_text(
        "amount 250 is above 100, so finance must approve."
    )
    assert "tool:" not in page.locator(".card").text_content()


def test_a_versions_changes_are_against_the_active_version(served, policy, signed_out):
    page, manifest = signed_out, (policy / "esclusa.yaml").read_text()
    settings = Settings(database=served.database, admin_key=ADMIN_KEY)
    with ThreadPoolExecutor(1) as thread:  # this one's event loop is the browser's
        for limit in ("5000", "7000"):
            (policy / "esclusa.yaml").write_text(manifest.replace("1000", limit))
            thread.submit(asyncio.run, set_up(settings, policy)).result()
    page.goto("/console/policies")
    sign_in(page, ADMIN_KEY)
    for nth, limit in enumerate((5000, 1000)):
        page.get_by_role("link", name="Changes").nth(nth).click()
        expect(page.get_by_role("heading", name="Changes from the active version")).to_be_visible()
        expect(page.locator(".removed")).to_contain_text("limit: 7000")
        expect(page.locator(".added")).to_contain_text(f"limit: {limit}")
        page.get_by_role("link", name="Back to the list").click()


def test_a_duplicate_leads_to_its_original_and_a_run_back_to_its_list(api, page):
    first, again = api.run(), api.run()
    first.report(first.call("send_email", "call-one", key="k-1"), "unknown")
    again.call("send_email", "call-two", key="k-1")
    page.goto("/console/runs?decision=deny&utm_source=chat")
    expect(page.locator("#ignored")).to_contain_text("utm_source")
    page.get_by_role("link", name=again.id).click()
    expect(page.get_by_role("link", name="Back to the list")).to_have_attribute(
        "href", re.compile("decision=deny")
    )
    expect(page.locator("#step-1")).to_contain_text("call-two")
    expect(page.locator("#step-1 .margin")).to_contain_text(first.trace()["startedAt"][:10])
    page.get_by_role("link", name="the call call-one").click()
    expect(page.locator(":target .result .state")).to_have_text("unknown")
    [traced] = first.trace()["toolCalls"]
    assert (traced["result"], traced["reported"]) == ("pending", "unknown")


def test_a_second_tab_signs_in_and_chooses_between_tenants_that_share_a_run_id(api, operator, page):
    shared, other = unique("run"), Api(api.http)
    for tenant in (api, other):
        tenant.run(runId=shared, goal=f"Goal of {tenant.tenant}").step()
    page.context.clear_cookies()
    page.goto("/console")
    tab = page.context.new_page()
    tab.goto(f"/console/run?id={shared}")
    sign_in(page, operator.key)
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    sign_in(tab, ADMIN_KEY)
    tab.get_by_role("link", name=other.tenant).click()
    expect(tab.locator(".facts").first).to_contain_text(f"Goal of {other.tenant}")


LEFT_EDGES = """(element, words) => words.map((word) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode() && !texts.currentNode.data.includes(word));
  const start = texts.currentNode.data.indexOf(word);
  range.setStart(texts.currentNode, start);
  range.setEnd(texts.currentNode, start + word.length);
  return range.getBoundingClientRect().left;
})"""


def test_prose_reads_in_its_own_direction_and_an_argument_keeps_its_order(api, page):
    def run_left_to_right(selector, *words):
        edges = page.locator(selector).evaluate(LEFT_EDGES, words)
        return edges == sorted(edges)

    goal = "החזר ABC ללקוח 👩\u200d💻 ❤\ufe0f 20\xa0€"
    run = api.run(goal=goal)
    run.call("wire_money", to="שלום עולם 111 222 אב\u202e\xa0")
    page.goto("/console/approvals")
    assert page.locator(".facts dd").first.text_content() == goal
    assert run_left_to_right(".facts", "ללקוח", "ABC", "החזר")
    assert run_left_to_right(".exact", "עולם", "שלום", "111", "222", "אב")
    expect(page.locator(".exact")).to_contain_text(r"\u202e\xa0")

    (wordy := api.run(goal=f"{'Very long. ' * 80}The end.")).step()
    page.goto(f"/console/run?id={wordy.id}")
    expect(page.get_by_text("The end.")).to_be_hidden()
    page.locator(".fold summary").click()
    expect(page.get_by_text("The end.")).to_be_visible()
