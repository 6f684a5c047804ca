"""The promises, kept by two gateways on PostgreSQL and by two workers on SQLite."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.replicas.cluster import outcome, two_gateways, two_workers
from tests.support.api import Api, call, unique
from tests.support.gateway import sql

NEEDING_APPROVAL = {
    "read": {"toolCalls": [call("read_payroll")]},
    "write": {"toolCalls": [call("wire_money")]},
    "memory": {"memoryWrites": [{"content": "Prefers email.", "sources": ["web/forum"]}]},
}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def cluster(request, tmp_path_factory):
    if request.param == "postgresql":
        starting = two_gateways(request.getfixturevalue("postgres"))
    else:
        starting = two_workers(f"sqlite:///{tmp_path_factory.mktemp('store')}/esclusa.db")
    with starting as started:
        yield started


@pytest.fixture
def here(cluster):
    with cluster.replicas[0].connection() as http:
        yield Api(http)


@pytest.fixture
def there(cluster, here):
    """The same tenant, through the other process."""
    with cluster.replicas[1].connection() as http:
        yield Api(http, tenant=here.tenant)


def tally(checks):
    return Counter(map(outcome, checks))


def used(api, counter):
    [budget] = [each for each in api.items("/admin/budgets") if each["counter"] == counter]
    return budget["used"]


def test_replicas_that_start_together_set_the_database_up_once(cluster):
    acts = sql(cluster.database, "SELECT type FROM events WHERE tenant_id = '' ORDER BY seq")

    assert [act.type for act in acts] == ["policy.published", "policy.activated", "key.created"]


@pytest.mark.parametrize(
    ("tool", "amount", "counter", "limit"),
    [("book_seats", 1, "seats", 10), ("issue_refund", 0.1, "refunded", 1)],
)
def test_room_for_ten_admits_ten_runs(cluster, here, tool, amount, counter, limit):
    checks = cluster.race(here, lambda api, _: api.run().call(tool, amount=amount))

    assert tally(checks) == {"allow": 10, "budget_exceeded": 40}
    assert used(here, counter) == limit


def test_room_for_ten_admits_ten_calls_of_one_run(cluster, here):
    run = here.run()

    checks = cluster.race(here, lambda api, _: run.on(api).call("print_pages", amount=1))

    assert tally(checks) == {"allow": 10, "budget_exceeded": 40}


def test_atomic_steps_take_all_of_their_room_or_none(cluster, here):
    three = [call("book_seats", amount=1, row=row) for row in "ABC"]

    def book(api, n):
        return api.run().step(toolCalls=three, atomic=True)["checks"]

    steps = cluster.race(here, book, times=30)

    assert sorted(tally(checks)["allow"] for checks in steps) == [0] * 27 + [3] * 3
    assert used(here, "seats") == 9


def test_what_failures_give_back_is_not_lost_among_other_spending(cluster, here):
    runs = [here.run() for _ in range(20)]
    granted = [run.call("buy_credits", amount=1) for run in runs]

    def fail_here_and_spend_there(api, n):
        """Atomic steps take a transaction each, which gives the two many chances to cross."""
        if n % 2:
            return api.run().step(toolCalls=[call("buy_credits", amount=30)], atomic=True)
        failure = {"callId": granted[n // 2]["callId"], "status": "failed"}
        return runs[n // 2].on(api).step(toolResults=[failure], atomic=True)

    cluster.race(here, fail_here_and_spend_there, times=40)

    assert used(here, "credits") == 20 * 30


@pytest.mark.parametrize(
    ("kind", "afterwards"),
    [("read", "approval_required"), ("write", "duplicate_call"), ("memory", "untrusted_source")],
)
def test_an_approval_is_redeemed_once(cluster, here, kind, afterwards):
    run, proposal = here.run(), NEEDING_APPROVAL[kind]
    asked = run.check(**proposal)
    here.approver("reviewer").decide(asked).raise_for_status()

    checks = cluster.race(here, lambda api, _: run.on(api).check(**proposal))

    assert tally(checks) == {"allow": 1, afterwards: 49}
    assert here.get(f"/approvals/{asked['approval']['id']}")["status"] == "used"


def test_one_action_opens_one_approval(cluster, here):
    run = here.run()

    checks = cluster.race(here, lambda api, _: run.on(api).call("wire_money"), times=20)

    [opened] = here.items("/approvals")
    assert {check["approval"]["id"] for check in checks} == {opened["id"]}


def test_an_approval_is_decided_once(cluster, here):
    asked = here.run().call("wire_money")

    def decide(api, n):
        return api.decide(asked, "approve" if n % 2 else "reject")

    answers = cluster.race(here.approver("reviewer"), decide, times=20)

    assert Counter(answer.status_code for answer in answers) == {200: 1, 409: 19}
    [taken] = [answer.json() for answer in answers if answer.is_success]
    assert here.items("/approvals") == [taken]


def test_an_idempotency_key_is_granted_to_one_run(cluster, here):
    def send(api, n):
        return api.run(runId=f"run-{n}").call("send_email", "c1", key="welcome")

    checks = cluster.race(here, send)

    assert tally(checks) == {"allow": 1, "duplicate_call": 49}
    winner = [outcome(check) for check in checks].index("allow")
    assert {c["original"]["runId"] for c in checks if "original" in c} == {f"run-{winner}"}


@pytest.mark.parametrize("run_id", ["ticket-7", None])
def test_a_transmission_is_decided_once_and_then_replayed(cluster, here, run_id):
    body = here.run().fields | {"runId": run_id, "toolCalls": [call("book_seats", amount=1)]}
    header = {"Idempotency-Key": unique("transmission")}

    replies = cluster.race(here, lambda api, _: api.ok("POST", "/evaluate", body, header))

    assert Counter(reply.pop("replayed") for reply in replies) == {False: 1, True: 49}
    assert all(reply == replies[0] for reply in replies)
    assert replies[0]["decision"] == "allow"
    assert (len(here.items("/runs")), used(here, "seats")) == (1, 1)


def test_one_trial_call_passes_a_half_open_breaker(cluster, here):
    run = here.run()
    run.report(run.call("call_carrier"), "failed")
    bring_the_trial_forward(cluster.database, here.tenant)

    checks = cluster.race(here, lambda api, _: api.run().call("call_carrier"))

    assert tally(checks) == {"allow": 1, "kill_switch": 49}


def bring_the_trial_forward(database, tenant):
    """A wait short enough to sit out could also end again in the middle of the race."""
    [(state,)] = sql(database, "SELECT state FROM switches WHERE tenant_id = :t", t=tenant)
    switch = json.loads(state)
    switch["tripped"]["nextTrialAt"] = switch["setAt"]
    update = "UPDATE switches SET state = :state WHERE tenant_id = :t"
    sql(database, update, state=json.dumps(switch), t=tenant)


def test_switches_set_at_once_are_all_kept(cluster, here):
    cluster.race(here, lambda api, n: api.switch("model", f"model-{n}"), times=20)

    assert len(here.items("/admin/kill-switches")) == 20


def test_a_switch_holds_for_the_very_next_call_elsewhere(here, there):
    run = there.run()
    for _ in range(3):
        assert outcome(run.call("get_order")) == "allow"
        here.switch("tool", "get_order")
        assert outcome(run.call("get_order")) == "kill_switch"
        here.lift("tool", "get_order")


def test_a_revoked_key_fails_its_very_next_call_elsewhere(here, there):
    agent = there.with_key("agent", tenantId=there.tenant)
    run = agent.run()
    assert outcome(run.call("get_order")) == "allow"

    here.ok("DELETE", f"/admin/keys/{agent.key_id}")

    assert run.send(toolCalls=[call("get_order")]).status_code == 401


def test_a_long_poll_ends_with_a_decision_taken_elsewhere(here, there):
    asked, approver = here.run().call("wire_money"), here.approver("reviewer")

    with ThreadPoolExecutor(1) as thread:
        # It asks for longer than the client will wait, so only the decision can end it well.
        poll = thread.submit(there.get, f"/approvals/{asked['approval']['id']}", wait=300)
        assert not wait([poll], timeout=0.3).done
        approver.decide(asked).raise_for_status()

        assert poll.result()["status"] == "approved"


def test_room_for_ten_in_a_roots_budget_admits_ten_children(cluster, here):
    root = here.run()
    children = [root.child(root.call("hand_over", task=n)) for n in range(30)]

    checks = cluster.race(
        here, lambda api, n: children[n].on(api).call("print_pages", amount=1), 30
    )

    assert tally(checks) == {"allow": 10, "budget_exceeded": 20}
    assert root.trace()["counters"]["pages"] == 10


def test_one_delegation_starts_one_child(cluster, here):
    root = here.run()
    granted = root.call("hand_over")

    checks = cluster.race(here, lambda api, _: root.child(granted).on(api).call("get_order"), 20)

    assert tally(checks) == {"allow": 1, "delegation_invalid": 19}
    assert len(root.trace()["children"]) == 1
