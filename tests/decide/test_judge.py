"""The judge by itself. Each test says what Rego answers, so there is no OPA and no gateway."""

import pytest

from control_plane.decide.judge import resend
from control_plane.decide.verdicts import Verdict
from control_plane.domain.errors import Conflict
from control_plane.domain.switches import Switch
from tests.support.api import call, codes
from tests.support.bench import Bench, rules_in
from tests.support.gateway import POLICY

NO = {"code": "no", "message": "No."}
EMAIL, SEARCH = call("send_email", "c1"), call("search_web", "c2")


@pytest.fixture(scope="module")
def prepare():
    with rules_in(POLICY) as (preparer, _):
        return preparer


@pytest.fixture
def told(prepare):
    """A bench that gives these answers in turn. A dict is what `tool.permission` outputs."""
    unused = []

    def bench(*answers):
        unused.extend(answers)

        def answer(question):
            if isinstance(said := unused.pop(0), Verdict):
                return said
            return Verdict({name: {} for name in question.policies} | {"tool.permission": said})

        return Bench(prepare, answer)

    yield bench
    assert unused == [], "the judge asked less than was expected"


def switch_off(bench, kind, name, **more):
    switch = Switch(kind=kind, name=name, reason="r", set_by="me", set_at=bench.now, **more)
    bench.ledger.switches[switch.key] = switch


def decisions(reply):
    return [check["decision"] for check in reply["checks"]]


@pytest.mark.parametrize(
    ("output", "decision", "status"),
    [
        ({}, "allow", "running"),
        ({"flag": [NO]}, "allow", "running"),
        ({"escalate": [NO | {"role": "lead"}]}, "escalate", "needs_approval"),
        ({"escalate": [NO | {"role": "lead"}], "deny": [NO]}, "deny", "policy_blocked"),
    ],
)
def test_the_strongest_finding_decides(told, output, decision, status):
    bench = told(output)

    reply = bench.step(toolCalls=[EMAIL])

    assert (reply["decision"], reply["status"]) == (decision, status)
    assert len(bench.ledger.claims) == (decision == "allow")
    assert len(bench.ledger.approvals) == (decision == "escalate")


@pytest.mark.parametrize(
    "answer",
    [
        Verdict(),
        Verdict(errors={"tool.permission": "it divided by zero"}),
        Verdict(fault="OPA is down"),
        {"deny": ["not a finding"]},
        {"flag": [{"code": "no_message"}]},
        {"escalate": [NO]},
    ],
    ids=["silence", "error", "fault", "text", "half a finding", "no role"],
)
def test_an_answer_that_cannot_be_read_denies_and_grants_nothing(told, answer):
    bench = told(answer)

    check = bench.run().check(toolCalls=[EMAIL])

    assert (check["decision"], set(codes(check))) == ("deny", {"policy_error"})
    assert not bench.ledger.claims


@pytest.mark.parametrize(("first", "of_step"), [({}, []), ({"deny": [NO]}, ["policy_error"])])
def test_a_fault_is_the_whole_steps_unless_something_was_granted_before_it(told, first, of_step):
    reply = told(first, Verdict(fault="OPA is down")).step(toolCalls=[EMAIL, SEARCH])

    assert codes(reply) == of_step
    assert codes(reply["checks"][1]) == ["policy_error"]


@pytest.mark.parametrize(("atomic", "first"), [(False, "allow"), (True, "deny")])
def test_a_denial_holds_the_rest_back_only_in_an_atomic_step(told, atomic, first):
    bench = told({}, {"deny": [NO]})

    reply = bench.step(toolCalls=[EMAIL, SEARCH], atomic=atomic)

    assert decisions(reply) == [first, "deny"]
    assert bool(bench.ledger.claims) is not atomic


@pytest.mark.parametrize("switch", [("agent", "support"), ("run", "r1"), ("tool", "send_*")])
def test_a_switch_denies_without_asking_rego(told, switch):
    bench = told()
    switch_off(bench, *switch)

    assert codes(bench.run().check(toolCalls=[EMAIL])) == ["kill_switch"]


def test_a_changed_identity_is_denied_without_asking_rego(told):
    bench = told()
    bench.step()

    assert codes(bench.step(userOrEvent="user:7", toolCalls=[EMAIL])) == ["identity_changed"]


def test_a_bypassed_policy_is_not_asked(prepare):
    asked = []

    def answer(question):
        asked.extend(question.policies)
        return Verdict({name: {} for name in question.policies})

    bench = Bench(prepare, answer)
    switch_off(bench, "policy", "tool.budget", mode="bypass")

    assert codes(bench.run().check(toolCalls=[EMAIL]), "flag") == ["policy_bypassed"]
    assert "tool.permission" in asked
    assert "tool.budget" not in asked


def test_a_refused_step_records_nothing(told):
    bench = told()

    with pytest.raises(Conflict):
        bench.step(toolResults=[{"callId": "c9", "status": "success"}], toolCalls=[EMAIL])

    assert (bench.ledger.events, bench.ledger.runs) == ([], {})


@pytest.mark.parametrize(("atomic", "second"), [(False, "allow"), (True, "deny")])
def test_a_lost_reply_is_repeated_except_for_what_was_stopped_since(told, atomic, second):
    bench, step = told({}, {}), {"toolCalls": [EMAIL, SEARCH], "atomic": atomic}
    first = bench.evaluate(**step)

    same = resend(bench.journal(), bench.prepared(**step), first)
    switch_off(bench, "tool", "send_email")
    stopped = resend(bench.journal(), bench.prepared(**step), first)

    assert same == first.model_copy(update={"replayed": True})
    assert [check.decision for check in stopped.checks] == ["deny", second]
