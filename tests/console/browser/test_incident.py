"""Where a page that misled would do harm."""

import re

from playwright.sync_api import expect

from tests.support.api import ADMIN_KEY, Api, call, codes, unique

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


def decide(card, reason, button="Approve"):
    card.get_by_label("Reason").fill(reason)
    card.get_by_role("button", name=button).click()


def sign_in(page, key):
    page.get_by_label("Key").fill(key)
    page.get_by_role("button", name="Sign in").click()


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
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Key")).to_be_visible()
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
