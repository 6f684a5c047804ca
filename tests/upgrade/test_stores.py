"""Today's gateway on the stores that the first release left. `story.py` says what they hold."""

import json

import pytest

from tests.upgrade.installation import FORMAT_1, TODAY, outcome
from tests.upgrade.story import LOST_STEP, refund
from tests.upgrade.surface import breaks, differences, routes


@pytest.fixture
def gateway(upgraded):
    return upgraded.gateway


def test_traces_events_and_listings_read_as_they_did(upgraded):
    released = json.loads((upgraded.folder / "answers.json").read_bytes())
    assert list(differences(released, upgraded.answers)) == []


def test_replay_changes_no_decision_and_loses_no_run(upgraded):
    assert upgraded.replay["changed"] == []
    assert upgraded.replay["replayed"] >= upgraded.notes["replay"]["replayed"] > 0


def test_every_route_and_field_is_still_offered(gateway):
    released = json.loads((FORMAT_1 / "openapi.json").read_bytes())
    assert breaks(routes(released), routes(gateway.ask("GET", "/openapi.json"))) == []


def test_a_waiting_approval_is_decided_and_used_once(gateway, upgraded):
    approval, approver = upgraded.notes["approval"], upgraded.notes["keys"]["approver"]
    assert gateway.call("waiting", "c1", *refund("E-1", 250))["approval"]["id"] == approval
    gateway.ask("POST", f"/approvals/{approval}/decision", {"decision": "approve"}, key=approver)
    assert outcome(gateway.call("waiting", "c1", *refund("E-1", 250))) == "allow"
    gateway.report("waiting", "c1", "failed")
    assert outcome(gateway.call("waiting", "c2", *refund("E-1", 250))) == "approval_required"


def test_approvers_decisions_stand(gateway):
    assert outcome(gateway.call("approved", "c1", *refund("E-1", 250))) == "allow"
    assert "approval_rejected" in outcome(gateway.call("rejected", "c2", *refund("E-1", 250)))


def test_budgets_are_spent_exactly_as_far_as_they_were(gateway):
    def credit(user, amount):
        arguments = {"amount": amount}
        return outcome(gateway.call(f"{user}-{amount}", "c1", "grant_credit", arguments, user=user))

    assert credit("user:42", 1) == "budget_exceeded"
    assert credit("user:new", 10.51) == "budget_exceeded"
    assert credit("user:new", 10.5) == "allow"


def test_a_switch_stops_its_tool_until_it_is_lifted(gateway):
    assert outcome(gateway.call("stopped", "c2", "send_email", {})) == "kill_switch"
    gateway.ask("DELETE", "/admin/kill-switches/tool/send_email?tenantId=acme")
    assert outcome(gateway.call("stopped", "c3", "send_email", {})) == "allow"


def test_an_old_strike_counts_towards_its_tripwire(gateway):
    assert outcome(gateway.call("strike", "c2", "charge_card", {"card": 2})) == "allow"
    gateway.report("strike", "c2", "failed")
    assert outcome(gateway.call("strike", "c3", "charge_card", {"card": 3})) == "kill_switch"


def test_an_old_write_is_not_granted_again(gateway):
    plain = gateway.call("writes", "again", *refund("B-1"))
    assert (outcome(plain), plain["original"]["callId"]) == ("duplicate_call", "done")
    assert outcome(gateway.call("other", "c1", *refund("B-2"), "refund:B-2")) == "duplicate_call"
    changed = gateway.call("other", "c2", *refund("B-2", 21), "refund:B-2")
    assert outcome(changed) == "idempotency_conflict"


def test_a_write_that_failed_may_be_tried_again(gateway):
    assert outcome(gateway.call("writes", "retry", *refund("B-3"), "refund:B-3")) == "allow"


@pytest.mark.parametrize(
    ("call_id", "call"), [("plain", refund("C-1")), ("keyed", (*refund("C-2"), "refund:C-2"))]
)
def test_a_pending_write_is_held_until_it_takes_its_result(gateway, call_id, call):
    assert outcome(gateway.call("pending", f"{call_id}-2", *call)) == "duplicate_call"
    gateway.report("pending", call_id, "failed")
    assert outcome(gateway.call("pending", f"{call_id}-3", *call)) == "allow"


def test_an_erased_run_stays_closed_and_its_write_stays_a_duplicate(gateway):
    assert outcome(gateway.call("erased", "c2", "get_order", {}, user="user:gone")) == "run_closed"
    assert outcome(gateway.call("other", "c3", *refund("D-1"), "refund:D-1")) == "duplicate_call"


def test_an_old_run_can_be_erased(gateway):
    assert "Likes tea." in gateway.request("GET", "/runs/memory").text
    gateway.ask("DELETE", "/runs/memory?reason=Asked")
    assert "Likes tea." not in json.dumps(gateway.ask("GET", "/events?limit=1000"))
    assert gateway.ask("GET", "/memory")["items"] == []


@pytest.mark.parametrize(
    ("source", "quote", "expected"),
    [
        ("kb/returns", "free within 30 days", "allow"),
        ("kb/returns", "día a día", "allow"),
        ("tool:c1", "shipped on Monday", "allow"),
        ("kb/returns", "free within 60 days", "quote_not_found"),
    ],
)
def test_old_evidence_can_be_quoted(gateway, source, quote, expected):
    answer = {"text": "See the source.", "citations": [{"source": source, "quote": quote}]}
    assert outcome(gateway.step("evidence", finalAnswer=answer)["checks"][0]) == expected


def test_values_are_traced_to_old_evidence(gateway):
    def pay(account):
        return gateway.call("evidence", account, "send_money", {"account": account})

    assert outcome(pay("ACC-USER-1")) == outcome(pay("ACC-SHOP-2")) == "allow"
    injected = pay("ACC-EVIL-3")
    assert outcome(injected) == "untrusted_argument"
    assert "tool:c2" in injected["reasons"][0]["message"]


def test_rules_see_what_they_remembered(gateway):
    def cancel(order_id):
        return outcome(gateway.call("evidence", order_id, "cancel_order", {"order_id": order_id}))

    assert (cancel("A-1"), cancel("Z-9")) == ("allow", "order_unseen")


def test_a_kept_reply_is_sent_again(gateway, upgraded):
    expected = upgraded.notes["lostReply"] | {"replayed": True}
    assert list(differences(expected, gateway.step("lost-reply", **LOST_STEP))) == []


def test_keys_keep_their_roles_pins_and_revocations(gateway, upgraded):
    keys = upgraded.notes["keys"]
    gateway.ask("POST", "/evaluate", {"runId": "pinned", "userOrEvent": "u"}, key=keys["agent"])
    assert gateway.ask("GET", "/runs/pinned")["tenantId"] == "acme"
    assert gateway.request("GET", "/admin/keys", key=keys["agent"]).status_code == 403
    seen = gateway.ask("GET", "/runs", key=keys["auditor"])["items"]
    assert [run["runId"] for run in seen] == ["closed"]
    assert gateway.request("GET", "/runs", key=keys["revoked"]).status_code == 401


def test_an_old_policy_version_can_be_made_active(gateway, upgraded):
    def judge(run_id):
        step = gateway.step(run_id, toolCalls=[{"name": "issue_refund", "arguments": arguments}])
        return step["policyVersion"], step["decision"]

    (lenient, strict), arguments = upgraded.notes["versions"], {"amount": 250}
    gateway.ask("POST", "/admin/policies/rollback", {})
    under_lenient = judge("lenient")
    gateway.ask("POST", f"/admin/policies/{strict}/activate", {})
    assert (under_lenient, judge("strict")) == ((lenient, "allow"), (strict, "escalate"))


def test_the_store_verifies_against_the_exported_seal_after_more_is_sealed(gateway, upgraded):
    """Last, so that it also covers all that the other tests added."""
    export = upgraded.folder / "seals.jsonl"
    sealed = json.loads(json.loads(export.read_text().splitlines()[-1])["statement"])
    gateway.step("after-the-seal", userMessages=["Hello."])
    gateway.ask("POST", "/admin/seals")
    trust = ("--public-key", sealed["publicKey"], "--seals", export)
    found = json.loads(
        TODAY.run("esclusa", "verify", "--database", gateway.database, *trust, "--json")
    )
    assert (found["damage"], found["comparedWithExport"]) == ([], True)
    assert found["sealedThrough"] > sealed["lastPosition"]
