import pytest

from tests.support.api import call
from tests.support.gateway import everything_stored

LARGE = {"order_id": "A-1", "amount": 250}


@pytest.fixture
def replay(esclusa, api):
    def run(directory, *filters):
        return esclusa("policy", "replay", directory, "--tenant", api.tenant, *filters, "--json")

    return run


def changes(report):
    return [
        (c["runId"], c["callId"], c["before"], c["after"], c["code"]) for c in report["changed"]
    ]


def eventful(api):
    """Most of what can happen to a run. Of its 17 checks, two are masked."""
    run, finance = api.run(), api.approver("finance")
    api.run().call("send_email", key="k")
    run.step(userMessages=["Hi."], retrieval=[{"source": "kb/a", "content": "Five days."}])
    run.report(run.call("get_order", order_id="A-1"), output={"total": 300})
    run.step(predictions=[{"name": "paid", "statement": "It is paid.", "due": "2030-01-01"}])
    run.grade("paid", False)
    run.call("issue_refund", order_id="A-1", amount=400)
    finance.decide(run.call("issue_refund", **LARGE))
    run.report(run.call("issue_refund", **LARGE), "failed")
    finance.decide(run.call("wire_money"), "reject")
    run.step(atomic=True, toolCalls=[call("wire_money"), call("shell")], usage={"costUsd": 0.1})
    run.call("send_email", key="k")
    run.check(toolCalls=[{"name": "shell", "arguments": "{oops"}])
    run.report(run.call("search_web", password="hunter2-secret"))
    run.remember("Card 4111 1111 1111 1111")
    run.step(userOrEvent="intruder", toolCalls=[call("shell")])
    for kind, name in (("agent", "support"), ("source", "kb/*")):
        api.switch(kind, name)
        run.answer("So.", {"source": "kb/a"})
        api.lift(kind, name)
    run.answer("So.", {"source": "kb/a", "quote": "five days"})
    run.close("completed")
    run.call("shell")
    return run


def test_the_policy_that_recorded_a_history_changes_none_of_it(served, api, replay, candidate):
    eventful(api)
    api.get("/stats")  # brings the indexes up to the log
    stored = everything_stored(served.database)
    assert replay(candidate()) == {
        "replayed": 16,
        "changed": [],
        "notReplayable": 2,
        "notReplayableBecause": {"masked": 2},
    }
    assert everything_stored(served.database) == stored


def test_a_lower_threshold_names_exactly_the_calls_between_the_two(api, replay, candidate, esclusa):
    run = api.run(runId="r")
    for amount in (20, 60, 50, 100, 150):
        if (check := run.call("issue_refund", str(amount), amount=amount))["decision"] == "allow":
            run.report(check)
    run.call("issue_refund", "again", amount=60)
    stricter = candidate("{amount: 100}", "{amount: 50}")

    report = replay(stricter)

    assert changes(report) == [
        ("r", n, "allow", "escalate", "approval_required") for n in ("60", "100")
    ]
    assert (report["replayed"], report["notReplayable"]) == (6, 0)
    said = esclusa(
        "policy", "replay", stricter, "--tenant", api.tenant, "--fail-on-change", exits=1
    )
    assert "tool.approval approval_required: 2 from allow to escalate" in said


NO_REFUNDS = """package esclusa.rules.tool.closed
deny contains {"code": "closed", "message": "No."} if input.call.name == "issue_refund"
"""


def credits(report, name="byRule"):
    return [(c["code"], c["before"], c["after"], c["count"], c["runs"]) for c in report[name]]


def test_every_rule_that_changes_a_decision_is_credited(api, replay, candidate, esclusa):
    run = api.run()
    for amount in (10, 20):
        run.call("issue_refund", amount=amount)
    stricter = candidate("limit: 1000", "limit: 15", closed=NO_REFUNDS)
    assert credits(replay(stricter)) == [
        ("closed", "allow", "deny", 2, 1),
        ("budget_exceeded", "allow", "deny", 1, 1),
    ]
    said = esclusa("policy", "replay", stricter, "--tenant", api.tenant)
    assert "closed: 2 from allow to deny" in said
    assert "budget_exceeded: 1 from allow to deny" in said
    assert "2 decisions: 2 would change" in said


def test_a_denial_that_becomes_an_escalation_is_credited_to_the_rule_that_let_go(
    api, replay, candidate
):
    api.run().call("issue_refund", amount=2000)
    report = replay(candidate("limit: 1000", "limit: 5000"))
    assert credits(report) == [("budget_exceeded", "deny", "escalate", 1, 1)]


def test_two_candidates_are_compared_with_each_other_on_the_same_runs(api, replay, candidate):
    run = api.run(runId="r")
    for amount in (20, 40, 60):
        run.call("issue_refund", str(amount), amount=amount)
    low, high = (candidate("{amount: 100}", f"{{amount: {limit}}}") for limit in (30, 50))
    for one, other, moved in (
        (low, high, ("allow", "escalate")),
        (high, low, ("escalate", "allow")),
    ):
        assert changes(replay(one, "--against", other)) == [
            ("r", "40", *moved, "approval_required")
        ]
    assert replay(low, "--against", "active") == replay(low)


def test_a_candidate_on_trial_shows_what_it_would_stop(api, replay, candidate, esclusa):
    run = api.run()
    for amount in (20, 40, 60):
        run.call("issue_refund", amount=amount)
    low, high = (candidate("{amount: 100}", f"{{amount: {limit}}}") for limit in (30, 50))
    for manifest in (low / "esclusa.yaml", high / "esclusa.yaml"):
        manifest.write_text(manifest.read_text() + "observe: ['*']")
    for against, count in (((), 2), (("--against", high), 1)):
        report = replay(low, *against)
        assert (report["changed"], len(report["wouldBe"])) == ([], count)
        assert credits(report, "wouldBeByRule") == [
            ("approval_required", "allow", "escalate", count, 1)
        ]
    said = esclusa("policy", "replay", low, "--tenant", api.tenant, "--fail-on-change")
    assert "2 from allow to escalate in 1 run, if enforced" in said


def test_what_follows_a_call_that_never_ran_is_not_replayable(api, replay, candidate):
    run = api.run(runId="r")
    run.call("issue_refund", "c1", **LARGE)
    run.call("search_web")
    report = replay(candidate("{amount: 100}", "{amount: 500}"))
    assert changes(report) == [("r", "c1", "escalate", "allow", "approval_required")]
    assert report["notReplayableBecause"] == {"after a call that never ran": 1}


@pytest.mark.parametrize("later", [call("search_web"), call("shell"), call("send_email", to="b")])
def test_a_newly_allowed_read_stands_in_no_other_runs_way(api, replay, candidate, later):
    api.run(runId="r").call("manage_ticket", "c1", action="close")
    api.run(runId="s").call("export", "c1", account="other")
    for _ in range(2):
        api.run().step(toolCalls=[later])
    report = replay(candidate("    tenantArgument: account\n", ""))
    assert changes(report) == [("s", "c1", "deny", "allow", "tenant_mismatch")]


def test_facts_are_recomputed(api, replay, candidate):
    run = api.run(runId="r")
    run.report(run.call("get_order", order_id="A-1"), output={"total": 80, "refundable": 10})
    run.call("issue_refund", "c1", order_id="A-1", amount=50)
    directory = candidate()
    rule = directory / "orders.rego"
    rule.write_text(rule.read_text().replace(".total", ".refundable"))
    assert changes(replay(directory)) == [("r", "c1", "allow", "deny", "over_total")]


def test_a_shared_budget_counts_runs_that_were_filtered_out_or_erased(api, replay, candidate):
    failed, erased = api.run(), api.run()
    check = failed.call("issue_refund", amount=90)
    erased.call("issue_refund", amount=40)
    failed.report(check, "failed")
    api.ok("DELETE", erased.path)
    for run_id in ("first", "second"):
        api.run(runId=run_id, userOrEvent="chosen").call("issue_refund", "c1", amount=40)
    tighter = candidate("limit: 1000, per: tenant, window: 1d", "limit: 100, per: tenant")

    chosen = replay(tighter, "--user", "chosen", "--since", "1h")

    assert changes(chosen) == [("second", "c1", "allow", "deny", "budget_exceeded")]
    assert (chosen["replayed"], chosen["notReplayable"]) == (2, 0)
    assert replay(tighter)["notReplayableBecause"] == {"erased": 1}


def test_a_run_that_spans_many_pages_is_replayed_whole(api, replay, candidate):
    run = api.run()
    for _ in range(5):
        run.step(retrieval=[{"source": "nowhere"}] * 450)
    report = replay(candidate())
    assert (report["replayed"], report["changed"]) == (2250, [])


def test_a_run_becomes_a_scenario_that_passes_until_the_policy_changes(api, esclusa, candidate):
    run = eventful(api)
    same, other = candidate(), candidate("{amount: 100}", "{amount: 500}")
    for directory in (same, other):
        esclusa("runs", "to-test", run.id, "-o", directory / "incident.scenario.yaml")
    assert "1 passed" in esclusa("policy", "test", same)
    assert "expected escalate, but got allow" in esclusa("policy", "test", other, exits=1)


def test_a_test_that_is_corrected_to_a_denial_passes_once_the_policy_is_mended(
    api, esclusa, candidate
):
    run, mended = api.run(), candidate(closed=NO_REFUNDS)
    run.report(run.call("issue_refund", amount=5))
    run.call("search_web")
    recorded = esclusa("runs", "to-test", run.id)
    (mended / "a.scenario.yaml").write_text(recorded.replace("allow", "deny", 1))
    assert "1 passed" in esclusa("policy", "test", mended)


def test_a_run_that_was_denied_only_for_masked_data_becomes_a_test(api, esclusa, candidate):
    run, directory = api.run(), candidate()
    run.remember("Pays with 5555 5555 5555 4444.")
    run.remember(
        "IBAN DE89 3704 0044 0532 0130 00, SSN 536-22-1234, ana@shop.test, +34 612 345 678"
    )
    text = esclusa("runs", "to-test", run.id)
    assert ("5555" in text, "Left out" in text, text.count("consent_required")) == (False, False, 2)
    (directory / "a.scenario.yaml").write_text(text)
    assert "1 passed" in esclusa("policy", "test", directory)


def test_a_run_with_no_ruling_to_repeat_gives_a_reason_and_no_file(api, esclusa):
    silent, stopped = api.run(), api.run()
    silent.step(userMessages=["Hello."])
    api.switch("tool", "shell")
    stopped.call("shell")
    assert "proposed nothing" in esclusa("runs", "to-test", silent.id, exits=1)
    assert "rested on a switch" in esclusa("runs", "to-test", stopped.id, exits=1)


def test_a_test_can_end_with_a_step(api, esclusa):
    run = api.run()
    api.approver("finance").decide(run.call("wire_money"))
    run.call("search_web")
    first = esclusa("runs", "to-test", run.id, "--until-step", 1)
    assert ("wire_money" in first, "approve:" in first, "search_web" in first) == (
        True,
        False,
        False,
    )
    assert esclusa("runs", "to-test", run.id, "--until-step", 2) == esclusa(
        "runs", "to-test", run.id
    )
    assert "only 2 steps" in esclusa("runs", "to-test", run.id, "--until-step", 3, exits=1)


def test_text_that_yaml_would_misread_survives_the_trip(api, esclusa, candidate):
    run, directory = api.run(runId="007"), candidate()
    for odd in ("01234", "no", "2027-01-01", "a: b #c", "\x1b\u2028é", "1e3", "~", "<<"):
        run.report(run.call("get_order", odd, order_id=odd), output={"total": 1e-7, odd: [odd]})
    esclusa("runs", "to-test", "007", "--tenant", api.tenant, "-o", directory / "a.scenario.yaml")
    assert "1 passed" in esclusa("policy", "test", directory)


def test_explain_shows_what_each_check_saw_and_where_its_rules_are(api, esclusa):
    run = api.run()
    run.report(run.call("get_order", order_id="A-1"), output={"total": 80})
    run.step(toolCalls=[call("issue_refund", order_id="A-1", amount=2000), call("nothing")])

    lookup, refund, unknown = esclusa("policy", "explain", run.id, "--json")["items"]

    assert (lookup["input"]["run"]["facts"], refund["input"]["run"]["facts"]) == ({}, {"A-1": 80})
    assert refund["input"]["overruns"][0]["left"] == 1000
    assert [(rule["code"], rule["file"]) for rule in refund["fired"]] == [
        ("budget_exceeded", "shipped/tool/budget.rego"),
        ("over_total", "refunds.rego"),
    ]
    assert "input" not in unknown
    said = esclusa("policy", "explain", run.id)
    assert "deny over_total by tool.refunds at refunds.rego:3" in said
    assert ("Step 1," in said, "1 other check" in said) == (False, True)
    assert "Step 1," in esclusa("policy", "explain", run.id, "--all")


def test_graded_rulings_are_counted_as_mended_or_broken(api, replay, esclusa, candidate):
    for amount, was_right in ((150, False), (190, True), (300, False)):
        run = api.run()
        api.approver("finance").decide(run.call("issue_refund", "held", amount=amount))
        run.call("issue_refund", "resent", amount=amount)
        run.grade("ruling", was_right, callId="resent")
    api.run().call("issue_refund", amount=160)
    lenient = candidate("amount: 100", "amount: 200")

    assert replay(lenient)["graded"] == {"rulings": 3, "wrong": 2, "mended": 1, "broken": 1}
    assert "mend 1 and break 1" in esclusa("policy", "replay", lenient, "--tenant", api.tenant)
