"""Grading from a run's page, and the table by rule that it feeds."""

import re

from tests.console.visitor import Visitor, controls_in, form_in, text_of


def rulings_offered(page):
    return re.findall(r'<form id="(ruling-[\d-]+)"', page.text)


def test_each_figure_of_the_table_leads_to_what_it_counts(api, gateway):
    old, right, wrong, own, twice = (
        api.run(runId=name) for name in ("old", "right", "wrong", "own", "twice")
    )
    old.call("wire_money", "c1")
    old.grade("ruling", False, callId="c1")
    gateway.clock.advance(hours=2)
    old.call("search_web")
    for run in (right, wrong, own):
        run.call("wire_money", "c1")
    wrong.call("wire_money", "c2", again=True)
    for run, was_right in ((right, False), (right, True), (wrong, False)):
        run.grade("ruling", was_right, callId="c1")
    own.on(api.with_key("agent", tenantId=api.tenant)).grade("ruling", False, callId="c1")
    twice.report(first := twice.call("shell"))
    twice.report(first)  # a flag of the step, which is no proposal's
    visitor = Visitor.of(api.approver("finance"))
    table = visitor.get("/rules", last="1h")

    held = ("3 runs, with 4 matching checks", {"right", "wrong", "own"})
    assert visitor.runs_behind(table, "4 times in 3 runs") == held
    assert visitor.runs_behind(table, "1 of 2 (50%)") == ("1 run, with 1 matching check", {"wrong"})
    flagged = ("1 run, with 1 matching check", {"twice"})
    assert visitor.runs_behind(table, "1 time in 1 run") == flagged


def test_a_ruling_is_of_the_step_that_was_pressed_though_its_id_was_used_again(api, run):
    run.call("get_order", "c1", order_id=1)
    run.call("get_order", "c1", order_id="A-1")
    visitor = Visitor.of(api.approver(name="desk"))
    page = visitor.get("/run", id=run.id)
    assert rulings_offered(page) == ["ruling-1-1"]
    page = visitor.follow(visitor.submit(page, "ruling-1-1", value="false", comment="1 is fine."))
    assert re.search("wrong denial, says desk: 1 is fine.*Step 2", text_of(page))
    assert re.search(r"invalid_arguments.*1 of 1 \(100%\)", visitor.read("/rules"))
    assert run.grade("ruling", True, callId="c1", step=3).status_code == 409
    assert run.grade("ruling", True, step=1).status_code == 422


def test_a_hold_is_graded_once_for_its_repeats_and_its_rejection(api, run, admin):
    run.call("wire_money")
    api.approver("finance").decide(run.call("wire_money"), "reject")
    run.call("wire_money")
    assert rulings_offered(admin.get("/run", id=run.id)) == ["ruling-1-1"]


def test_a_grade_that_is_refused_keeps_what_was_typed(api, run, admin):
    run.step()
    typed = {"name": "helpful ", "value": "quite", "comment": 'It said "<b>".'}
    refused = admin.submit(admin.get("/run", id=run.id), "grade", **typed)
    assert (refused.status_code, "is no grade" in text_of(refused)) == (422, True)
    assert form_in(refused, "grade")[1].items() >= typed.items()
    admin.follow(admin.submit(refused, "grade", value="80%"))
    assert [(grade["name"], grade["value"]) for grade in run.trace()["grades"]] == [
        ("helpful", 0.8)
    ]


def test_only_a_key_that_may_grade_the_run_does(api, run, admin):
    run.call("wire_money")
    page = admin.get("/run", id=run.id)
    auditor = Visitor.of(api.with_key("auditor"))
    assert controls_in(auditor.get("/run", id=run.id)) == []
    stranger = Visitor.of(api.with_key("admin", tenantId=api.tenant, agent="researcher"))
    for visitor, status in ((auditor, 403), (stranger, 404)):
        typed = {"csrf": visitor.csrf, "value": "false", "comment": "Needless."}
        refused = visitor.submit(page, "ruling-1-1", **typed)
        assert (refused.status_code, "Needless." in refused.text) == (status, True)
    assert run.trace()["grades"] == []
