import json
from pathlib import Path

import pytest

from control_plane.domain.errors import BadPolicy
from tests.support.api import call, codes
from tests.support.bench import Bench, rules_in
from tests.support.gateway import damage_in, policy_directory, running

POLICY = Path(__file__).with_name("conversation_policy")
OFFER = "I can cancel booking **B-17**, for a fee of $20.00. Shall I?"
HELD = ["confirmation_required"]


def said(*turns):
    """`a:` is the assistant and `u:` the user."""
    roles = {"a": "assistant", "u": "user"}
    return [{"role": roles[turn[0]], "content": turn[2:]} for turn in turns]


def cancel(run, *turns, booking_id="B-17"):
    return run.check(
        messages=said(*turns), toolCalls=[call("cancel", booking_id=booking_id, fee=20)]
    )


def as_rules_see(run):
    return json.loads(run.call("echo")["reasons"][0]["message"])


@pytest.fixture(scope="module")
def rules():
    with rules_in(POLICY) as found:
        yield found


@pytest.fixture
def alone(rules):
    return Bench(*rules).run()


@pytest.fixture(scope="module")
def store(new_database):
    return new_database()


@pytest.fixture(scope="module")
def gateway(store):
    with running(store, POLICY) as own:
        yield own


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([f"a:{OFFER}", "u:Yes, please."], []),
        ([f"a:{OFFER.lower()}", "u:Sí, adelante."], []),
        ([f"a:{OFFER}", "u:Yes.", "a:One moment."], []),
        ([f"a:{OFFER}", "a: ", "u:Yes."], []),
        ([], HELD),
        (["u:Yes, cancel B-17 for 20."], HELD),
        ([f"a:{OFFER}"], HELD),
        ([f"a:{OFFER}", "a:Yes."], HELD),
        ([f"a:{OFFER}", "u:No."], HELD),
        ([f"a:{OFFER}", "u:Yes.", "u:Wait, what is the fee?"], HELD),
        (["a:Are you there?", "u:Yes.", f"a:{OFFER}"], HELD),
        ([f"a:{OFFER}", "u:Hm.", "a:Are you there?", "u:Yes."], HELD),
        ([r"a:Booking: B-17\nFee: $20\nShall I cancel it?", "u:Yes."], []),
        (["a:Cancel B-170 for $20?", "u:Yes."], HELD),
        (["a:Cancel B-17 for $200?", "u:Yes."], HELD),
    ],
)
def test_a_call_needs_a_yes_to_a_message_that_showed_its_values(alone, turns, expected):
    assert codes(cancel(alone, *turns)) == expected


def test_the_denial_says_what_to_show(alone):
    [reason] = cancel(alone, "a:Cancel B-17?", "u:Yes.")["reasons"]
    assert reason["policy"] == "tool.confirmation"
    assert "did not show fee" in reason["message"]
    assert 'showing booking_id "B-17", fee 20' in reason["message"]


def test_one_yes_serves_each_call_once(alone):
    assert codes(cancel(alone, "a:Cancel B-17 and B-18, for $20 each?", "u:Yes.")) == []
    assert codes(cancel(alone, booking_id="B-18")) == []
    assert codes(cancel(alone)) == HELD
    assert codes(cancel(alone, f"a:{OFFER}", "u:Yes.")) == []


def test_confirm_may_name_nothing(alone):
    assert codes(alone.call("reset")) == HELD
    alone.step(messages=said("a:Reset everything?", "u:Go ahead."))
    assert codes(alone.call("reset")) == []


def test_the_short_form_never_answers_a_message_of_its_own_step(alone):
    step = {"userMessages": ["Yes."], "messages": said("a:Reset?"), "toolCalls": [call("reset")]}
    assert codes(alone.check(**step)) == HELD


def test_only_the_user_vouches_for_a_value(alone):
    alone.step(messages=said("u:Pay ana@example.com.", "a:I will pay eve@example.com."))
    assert codes(alone.call("pay", to="ana@example.com")) == []
    assert codes(alone.call("pay", to="eve@example.com")) == ["untrusted_argument"]


def test_rules_on_messages_remember_and_flag(alone):
    reply = alone.step(messages=said("a:I promise a refund.", "u:Or I call my lawyer."))
    assert [(r["code"], r["message"]) for r in reply["reasons"]] == [
        ("lawyer", "I promise a refund.")
    ]
    assert as_rules_see(alone)["facts"] == {"promised": "I promise a refund."}
    alone.answer("I promise nothing.")
    assert as_rules_see(alone)["facts"] == {"promised": "I promise nothing."}


@pytest.mark.parametrize("padding", ["", " Details follow." * 3000])
def test_a_conversation_is_remembered_between_steps(run, padding):
    run.answer(OFFER + padding)
    run.step(userMessages=["Yes."])
    run.step(messages=said("a:One moment."))
    assert codes(cancel(run)) == []
    assert codes(cancel(run)) == HELD


def test_rules_read_the_last_reply_and_what_it_answered(run):
    run.step(messages=said("u:Hello.", "a:Which order?", "u:A-1.", "a:Looking."))
    seen = as_rules_see(run)
    assert (seen["lastUserMessage"], seen["lastAssistantMessage"]) == ("A-1.", "Which order?")


def test_messages_are_traced_masked_and_erased(api, run, store):
    secret = "ghp_" + "a1B2" * 9
    run.step(messages=said(f"a:I promise to keep {secret}.", "u:Thanks."))
    [step] = run.trace()["steps"]
    assert [message["role"] for message in step["messages"]] == ["assistant", "user"]
    assert step["userMessages"] == ["Thanks."]
    assert secret not in json.dumps(run.events())
    run.answer("I promise again.")
    api.ok("DELETE", run.path, tenantId=api.tenant)
    assert "I promise" not in json.dumps([run.events(), run.trace()])
    assert damage_in(store) == []


def test_an_ignored_argument_makes_no_other_call(api, run):
    held = run.call("deploy", target="prod", description="Ship it")
    api.approver("lead").decide(held)
    assert codes(run.call("deploy", target="test", description="Ship it")) == ["approval_required"]
    assert codes(run.call("deploy", target="prod", description="Deploy now")) == []
    assert codes(run.call("deploy", target="prod")) == ["duplicate_call"]


@pytest.mark.parametrize(
    ("booked", "released", "expected"),
    [
        ("success", "success", []),
        ("unknown", "success", []),
        (None, "success", ["duplicate_call"]),
        ("success", "unknown", ["duplicate_call"]),
        ("success", "failed", ["duplicate_call"]),
    ],
)
def test_a_write_may_be_made_again_once_it_is_undone(alone, booked, released, expected):
    booking = alone.call("book", seat="1A")
    if booked:
        alone.report(booking, booked)
    alone.report(alone.call("release", seat="1A"), released)
    assert codes(alone.call("book", seat="1A")) == expected


def test_an_undo_frees_neither_a_later_write_nor_a_keyed_one(alone):
    alone.report(alone.call("book", key="k1", seat="2B"))
    release = alone.call("release")
    alone.report(alone.call("book", seat="1A"))
    alone.report(release)
    assert codes(alone.call("book", seat="1A")) == ["duplicate_call"]
    assert codes(alone.call("book", key="k1", seat="2B")) == ["duplicate_call"]


def test_an_undone_write_does_not_clear_the_way_twice(run, store):
    first = run.call("book", "c1", seat="1A")
    run.report(first, "unknown")
    run.report(run.call("release", seat="1A"))
    run.report(run.call("book", "c2", seat="1A"))
    assert codes(run.call("book", "c1", seat="1A")) == ["duplicate_call"]
    run.report(first, "failed")
    assert run.call("book", seat="1A")["original"]["callId"] == "c2"
    assert damage_in(store) == []


def test_a_directory_keeps_its_own_policy_of_the_shipped_name(tmp_path):
    own = """package esclusa.rules.tool.confirmation
deny contains {"code": "mine", "message": "No."} if input.call.name == "shell"
"""
    with rules_in(policy_directory(tmp_path, confirmation=own)) as found:
        assert codes(Bench(*found).run().call("shell")) == ["mine"]
    policy_directory(tmp_path, (POLICY / "esclusa.yaml").read_text())
    with pytest.raises(BadPolicy, match="another name"), rules_in(tmp_path):
        pass
