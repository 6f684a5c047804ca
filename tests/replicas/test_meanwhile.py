"""Races with their order fixed: something happens between a step's judgement and its commit."""

import asyncio
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.replicas.cluster import POLICY, outcome
from tests.support.api import Api, call
from tests.support.gateway import damage_in, policy_directory, running
from tests.support.pgbouncer import pooled
from trace_store import ledgers, log
from trace_store.snapshot import Snapshot

MANIFEST = (POLICY / "esclusa.yaml").read_text()
MANIFEST += "  flaky: {when: toolFails, match: get_order, count: 2, within: 1h}\n"
PATIENT = {"policy_seconds": 60, "store_seconds": 60}


@pytest.fixture(scope="module", params=["sqlite", "postgresql", "pgbouncer"])
def database(request, new_sqlite):
    if request.param == "sqlite":
        yield new_sqlite()
    elif request.param == "postgresql":
        yield request.getfixturevalue("postgres").new_database()
    else:
        with pooled(request.getfixturevalue("postgres")) as address:
            yield address


@pytest.fixture(scope="module")
def gateways(database, tmp_path_factory):
    policy = policy_directory(tmp_path_factory.mktemp("policy"), MANIFEST)
    with running(database, policy, **PATIENT) as one, running(database, policy, **PATIENT) as other:
        yield one, other
    assert damage_in(database) == []


@pytest.fixture
def here(gateways):
    return Api(gateways[0].http)


@pytest.fixture
def there(gateways, here):
    return Api(gateways[1].http, tenant=here.tenant)


@pytest.fixture
def meanwhile(monkeypatch):
    """Has `act` done just before the next commit. Gives the list of all commits tried from then."""
    commit, acts, tried = Snapshot.commit, [], []

    async def late(snapshot, *args):
        tried.append(snapshot)
        if acts:
            await asyncio.to_thread(acts.pop())
        await commit(snapshot, *args)

    def arrange(act):
        acts.append(act)
        monkeypatch.setattr(Snapshot, "commit", late)
        return tried

    yield arrange
    assert not acts


@pytest.fixture
def in_the_middle_of(monkeypatch):
    """Sends a step once an act holds its locks, and holds the act up so that the two meet."""
    with ThreadPoolExecutor(1) as thread:

        def arrange(module, name, send):
            go_on, sent = getattr(module, name), []

            def held_up(*args):
                sent.append(thread.submit(send))
                wait(sent, timeout=0.5)
                go_on(*args)

            monkeypatch.setattr(module, name, held_up)
            return sent

        yield arrange


def test_the_run_takes_another_step(here, there, meanwhile):
    run = here.run()
    run.on(there).call("get_order")
    meanwhile(lambda: run.on(there).call("print_pages", amount=6))

    assert outcome(run.call("print_pages", amount=5)) == "budget_exceeded"


def test_another_run_is_granted_the_write(here, there, meanwhile):
    meanwhile(lambda: there.run().call("send_email", key="welcome"))

    assert outcome(here.run().call("send_email", key="welcome")) == "duplicate_call"


def test_the_transmission_is_decided_elsewhere(here, there, meanwhile):
    body, header = here.run().fields | {"runId": None}, {"Idempotency-Key": here.tenant}
    meanwhile(lambda: there.ok("POST", "/evaluate", body, header))

    assert here.ok("POST", "/evaluate", body, header)["replayed"]
    assert len(here.items("/runs")) == 1


def test_the_room_is_taken(here, there, meanwhile):
    meanwhile(lambda: there.run().call("book_seats", amount=6))

    assert outcome(here.run().call("book_seats", amount=5)) == "budget_exceeded"


def test_room_is_given_back(here, there, meanwhile):
    rival = there.run()
    booked = rival.call("book_seats", amount=6)
    meanwhile(lambda: rival.report(booked, "failed"))

    assert outcome(here.run().call("book_seats", amount=5)) == "allow"


def test_spending_that_leaves_room_is_added_up_without_a_second_try(here, there, meanwhile):
    tried = meanwhile(lambda: there.run().call("book_seats", amount=6))

    assert outcome(here.run().call("book_seats", amount=4)) == "allow"
    assert len(tried) == 2
    assert outcome(there.run().call("book_seats", amount=1)) == "budget_exceeded"


def test_the_tool_fails_elsewhere_too(here, there, meanwhile):
    one, other = there.run(), there.run()
    first, second = one.call("get_order"), other.call("get_order")
    meanwhile(lambda: other.report(second, "failed"))

    one.on(here).report(first, "failed")

    assert outcome(other.call("get_order")) == "kill_switch"


def test_a_switch_is_set(here, there, meanwhile):
    meanwhile(lambda: there.switch("tool", "get_order"))

    assert outcome(here.run().call("get_order")) == "kill_switch"


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (lambda root, granted: root.call("print_pages", amount=6), "budget_exceeded"),
        (lambda root, granted: root.child(granted).step(), "delegation_invalid"),
        (lambda root, granted: root.report(granted), "delegation_invalid"),
        (lambda root, granted: root.close(), "run_closed"),
        (lambda root, granted: root.api.switch("run", root.id), "kill_switch"),
    ],
    ids=["spends", "has another child", "has the result", "is closed", "is switched off"],
)
def test_the_root_of_a_new_child(here, there, meanwhile, act, expected):
    root = there.run()
    granted = root.call("hand_over")
    meanwhile(lambda: act(root, granted))

    assert outcome(root.child(granted).on(here).call("print_pages", amount=5)) == expected


def test_the_key_is_revoked(here, there, meanwhile):
    agent = here.with_key("agent")
    meanwhile(lambda: there.ok("DELETE", f"/admin/keys/{agent.key_id}"))

    assert agent.run().send(toolCalls=[call("get_order")]).status_code == 401
    assert here.items("/runs") == []


def test_another_policy_is_activated(gateways, here, meanwhile, tmp_path):
    stricter = policy_directory(tmp_path, MANIFEST.replace("limit: 1,", "limit: 0.5,"))
    meanwhile(lambda: gateways[1].deploy(stricter))

    assert outcome(here.run().call("issue_refund", amount=1)) == "budget_exceeded"


def test_the_run_is_being_closed(here, there, in_the_middle_of):
    run = there.run()
    run.call("get_order")
    sent = in_the_middle_of(ledgers, "save", lambda: run.on(here).call("send_email"))

    run.close().raise_for_status()

    assert outcome(sent[0].result()) == "run_closed"


def test_a_breaker_is_being_lifted_as_its_trial_comes(gateways, here, there, in_the_middle_of):
    run = there.run()
    run.report(run.call("call_carrier"), "failed")
    for gateway in gateways:
        gateway.clock.advance(hours=2)
    sent = in_the_middle_of(log, "append_acts", lambda: here.run().call("call_carrier"))

    there.lift("tool", "call_carrier")

    assert outcome(sent[0].result()) == "allow"
    assert here.items("/admin/kill-switches") == []
