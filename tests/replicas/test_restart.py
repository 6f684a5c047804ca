"""A gateway is killed just after it answers, and another starts on its store."""

from types import SimpleNamespace

import pytest

from tests.replicas.cluster import PATIENT, POLICY, has_ended, outcome
from tests.support.api import Api, call
from tests.support.processes import Served, eventually

LAST_STEP = {
    "headers": {"Idempotency-Key": "last-words"},
    "toolCalls": [call("send_email", "c1", key="welcome")],
}


@pytest.fixture(scope="module")
def before(new_database):
    database = new_database()
    with Served(database, POLICY, env=PATIENT) as gateway:
        api, engines = gateway.api, gateway.opa_processes()
        run, approver = api.run(), api.approver("reviewer")
        for name in ("granted", "spent"):
            approver.decide(run.call("read_payroll", of=name)).raise_for_status()
        approver.decide(run.call("read_payroll", of="refused"), "reject").raise_for_status()
        run.call("read_payroll", of="spent")
        waiting = run.call("read_payroll", of="waiting")
        run.call("book_seats", amount=9)
        run.call("print_pages", amount=9)
        run.report(run.call("call_carrier"), "failed")
        api.switch("tool", "get_order")
        last_reply = run.step(**LAST_STEP)
        gateway.process.kill()
    return SimpleNamespace(
        database=database, engines=engines, run=run, waiting=waiting, last_reply=last_reply
    )


@pytest.fixture(scope="module")
def run(before):
    with Served(before.database, env=PATIENT) as gateway:
        yield before.run.on(Api(gateway.http, tenant=before.run.api.tenant))


def test_no_engine_outlives_its_gateway(before):
    [engine] = before.engines

    eventually(lambda: has_ended(engine))


def test_the_last_answer_is_on_record(before, run):
    last_event = run.events()[int(before.last_reply["stateVersion"]) - 1]

    assert (last_event["type"], last_event["payload"]["decision"]) == ("step.decided", "allow")
    assert run.step(**LAST_STEP) == before.last_reply | {"replayed": True}


def test_a_granted_write_is_still_a_duplicate(run):
    assert outcome(run.api.run().call("send_email", key="welcome")) == "duplicate_call"


def test_approvals_stand_as_they_were(before, run):
    assert outcome(run.call("read_payroll", of="granted")) == "allow"
    assert outcome(run.call("read_payroll", of="spent")) == "approval_required"
    assert outcome(run.call("read_payroll", of="refused")) == "approval_rejected"
    assert run.call("read_payroll", of="waiting")["approval"] == before.waiting["approval"]


@pytest.mark.parametrize("tool", ["book_seats", "print_pages"])
def test_counters_go_on_from_where_they_were(run, tool):
    assert outcome(run.call(tool, amount=2)) == "budget_exceeded"
    assert outcome(run.call(tool, amount=1)) == "allow"


@pytest.mark.parametrize("tool", ["get_order", "call_carrier"], ids=["set", "tripped"])
def test_switches_still_hold(run, tool):
    assert outcome(run.call(tool)) == "kill_switch"
