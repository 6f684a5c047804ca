"""A short form of each load. What it costs the others in time is the benchmark's to say."""

from functools import partial

import pytest

from tests.neighbours import loads
from tests.neighbours.scene import POLICY, beside, gateway
from tests.support.gateway import running, sql

# A busy machine must not turn a decision into a time-out. The rules keep their usual second.
PATIENT = {"ESCLUSA_STORE_SECONDS": "60", "ESCLUSA_STEP_SECONDS": "120"}
TOO_SLOW = "deny tool.ponder:policy_error"


@pytest.fixture(scope="module")
def served(new_database):
    with gateway(new_database(), PATIENT | loads.SHORT_QUEUE) as own:
        yield own


def unharmed_by(load, served, seconds=0, **size):
    scene = beside(partial(load, **size), served, seconds)
    assert scene.outcomes("bystander")
    assert not scene.changed
    assert scene.outcomes("operator") == scene.outcomes("probe") == {"200"}
    return scene


def checks_stored(served):
    return sql(served.database, "SELECT count(*) FROM events WHERE type = 'proposal.checked'")[0][0]


def test_many_calls_are_traced_to_a_large_result(served):
    scene = unharmed_by(loads.traced_calls, served, calls=60, size=200_000)
    assert scene.answers["heavy"].outcomes == {"allow": 3}


def test_a_step_may_take_the_rules_longer_than_one_call_may_and_starts_few_engines(served):
    before = served.engines_started()
    scene = unharmed_by(loads.many_calls, served, calls=150, rule_seconds=0.008)
    assert scene.outcomes("heavy") == {"allow"}
    assert served.engines_started() - before <= 2


def test_a_runaway_rule_is_the_only_one_named_and_only_its_tenant_is_denied(served):
    before = served.engines_started()
    scene = unharmed_by(loads.runaway_rule, served, connections=2)
    assert scene.answers["heavy"].outcomes == {TOO_SLOW: 2}
    assert scene.outcomes("careful") == {"allow"}
    assert 0 < served.engines_started() - before <= 12


def test_waiting_behind_other_steps_is_not_held_against_a_rule(served):
    scene = unharmed_by(loads.slow_rule, served, connections=7)  # and the bystander fills the queue
    assert scene.answers["heavy"].outcomes == {"allow": 7}


def test_large_sources_are_all_judged(served):
    scene = unharmed_by(loads.large_sources, served, connections=4, size=300_000)
    assert scene.answers["heavy"].outcomes == {"allow": 4}


def test_a_flood_is_refused_only_to_its_sender_and_no_refusal_is_recorded(served):
    before = checks_stored(served)
    scene = unharmed_by(loads.flood, served, seconds=0.5)
    assert scene.outcomes("heavy") == {"allow", "503"}
    answered = scene.answers["heavy"].outcomes["allow"] + len(scene.answers["bystander"].seconds)
    assert checks_stored(served) - before == answered


def test_many_reports_at_once_are_all_answered(served):
    assert unharmed_by(loads.statistics, served).answers["heavy"].outcomes == {"200": 24}


def test_decisions_go_on_through_a_publication_and_its_rollback(served):
    assert unharmed_by(loads.publication, served, tools=100).answers["heavy"].outcomes == {"200": 2}


def test_a_frozen_replica_blocks_no_other(postgres):
    database = postgres.new_database()
    with gateway(database, PATIENT) as served, gateway(database, PATIENT) as replica:
        scene = unharmed_by(loads.frozen_replica, served, replica=replica)
    assert scene.answers["witness"].outcomes == {"allow": 8, "200": 16}
    assert scene.outcomes("heavy") == {"allow"}


def test_a_step_past_its_deadline_is_a_503_that_records_nothing(sqlite):
    too_much = [loads.pondering_call(200) for _ in range(500)]
    with running(sqlite, POLICY, step_seconds=1, policy_seconds=0.5, store_seconds=2) as impatient:
        run = impatient.api.run()
        refusal = run.send(toolCalls=too_much)
        assert (refusal.status_code, "Retry-After" in refusal.headers) == (503, True)
        assert impatient.api.items("/runs") == []
        assert run.call("send_email")["decision"] == "allow"
