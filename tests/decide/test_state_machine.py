"""Whatever two tenants do, in whatever order, Esclusa answers as the model does."""

import math
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from tests.decide import model
from tests.decide.worlds import AtGateway, InMemory
from tests.support.api import call, codes
from tests.support.bench import rules_in
from tests.support.gateway import running

POLICY = Path(__file__).with_name("policy")

# Few names, and the same ones in both tenants, so that they collide often.
RUN_IDS = ["r1", "r2"]
CALL_IDS = ["c1", "c2", "c3"]
ACTIONS = [("pay", "0.3"), ("pay", "0.2"), ("pay", "0.1"), ("reveal", "1"), ("shell", "1")]
ACTIONS += [("look", "1"), ("pay", "0.4")]
SWITCHES = [("tool", "pay"), ("tool", "reveal"), ("run", "r1"), ("agent", "support")]

sides = st.sampled_from([0, 1])
run_ids = st.sampled_from(RUN_IDS)
results = st.sampled_from(["failed", "success", "failed", "unknown"])
calls = st.builds(
    lambda action, call_id, key: model.Call(*action, call_id, key),
    st.sampled_from(ACTIONS),
    st.none() | st.sampled_from(CALL_IDS),
    st.none() | st.sampled_from(["k1", "k2"]),
)
several_calls = st.lists(calls, min_size=1, max_size=3)
distinct_calls = st.lists(calls, min_size=1, max_size=3, unique_by=lambda each: each.action)


class Side:
    """One tenant, in Esclusa and in the model."""

    def __init__(self, real):
        self.real, self.model = real, model.Tenant()
        self.proposed = []
        self.approval_ids = []
        """In the order of the model's approvals."""

    def step(self, run_id, calls, answers=False, atomic=False):
        reply = self.real.step(
            run_id,
            toolCalls=[call(c.tool, c.call_id, c.key, amount=float(c.amount)) for c in calls],
            finalAnswer={"text": "Done."} if answers else None,
            atomic=atomic,
        )
        checks = reply["checks"]
        named = [
            replace(sent, call_id=sent.call_id or check["callId"])
            for sent, check in zip(calls, checks, strict=False)
        ]
        verdicts = self.model.step(run_id, named, answers, atomic)

        for verdict, check in zip(verdicts, checks, strict=True):
            assert verdict in (codes(check) or ["allow"])
            assert check["decision"] == decision_of([verdict])
            if verdict == model.ESCALATE and check["approval"]["id"] not in self.approval_ids:
                self.approval_ids.append(check["approval"]["id"])
        assert reply["decision"] == decision_of(set(verdicts) - {model.HELD_BACK} or verdicts)
        assert reply["status"] == self.model.status(run_id)
        self.proposed += [(run_id, each) for each in named]

    def report(self, run_id, call_id, result):
        taken = self.real.takes(run_id, {"callId": call_id, "status": result})
        assert taken == self.model.report(run_id, call_id, result)

    def decide(self, nth, approves):
        taken = self.model.decide(self.model.approvals[nth], "approved" if approves else "rejected")
        assert self.real.decide(self.approval_ids[nth], approves) == taken

    def assert_reads_as_the_model(self):
        assert self.real.runs() == {run_id: self.model.status(run_id) for run_id in self.model.runs}
        expected = map(self.model.status_of, self.model.approvals)
        assert self.real.approvals() == dict(zip(self.approval_ids, expected, strict=True))
        assert self.real.paid() == float(self.model.paid())


def decision_of(verdicts):
    if set(verdicts) - {model.ALLOW, model.ESCALATE}:
        return "deny"
    return "escalate" if model.ESCALATE in verdicts else "allow"


class TwoTenants(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world = world
        self.sides = [Side(world.new_tenant()), Side(world.new_tenant())]

    def pick(self, data, things_of):
        """A side, and one of the latest of its things."""
        pairs = [(side, thing) for side in self.sides for thing in things_of(side)[-4:]]
        return pairs[data.draw(st.integers(0, len(pairs) - 1))]

    @rule(side=sides, run_id=run_ids, calls=several_calls, answers=st.booleans())
    def step(self, side, run_id, calls, answers):
        self.sides[side].step(run_id, calls, answers)

    @rule(side=sides, run_id=run_ids, calls=distinct_calls, answers=st.booleans())
    def atomic_step(self, side, run_id, calls, answers):
        self.sides[side].step(run_id, calls, answers, atomic=True)

    @rule(side=sides, run_id=run_ids, call=calls, reports=st.lists(results, min_size=1, max_size=2))
    def call_report_and_retry(self, side, run_id, call, reports):
        side = self.sides[side]
        side.step(run_id, [call])
        _, sent = side.proposed[-1]
        for result in reports:
            side.report(run_id, sent.call_id, result)
        side.step(run_id, [call])

    @precondition(lambda self: any(side.proposed for side in self.sides))
    @rule(data=st.data(), same_id=st.booleans())
    def propose_again(self, data, same_id):
        side, (run_id, earlier) = self.pick(data, lambda side: side.proposed)
        side.step(run_id, [earlier if same_id else replace(earlier, call_id=None)])

    @precondition(lambda self: any(side.model.grants for side in self.sides))
    @rule(data=st.data(), result=results, retries=st.booleans())
    def report_on_a_grant(self, data, result, retries):
        side, grant = self.pick(data, lambda side: side.model.grants)
        side.report(grant.run_id, grant.call.call_id, result)
        if retries:
            side.step(grant.run_id, [replace(grant.call, call_id=None)])

    @precondition(lambda self: any(side.approval_ids for side in self.sides))
    @rule(
        data=st.data(),
        rejects=st.booleans(),
        delay=st.sampled_from([0, 60]),
        tries=st.integers(0, 2),
    )
    def decide_and_redeem(self, data, rejects, delay, tries):
        side, nth = self.pick(data, lambda side: range(len(side.approval_ids)))
        side.decide(nth, approves=not rejects)
        approval = side.model.approvals[nth]
        self.let_time_pass(delay)
        for _ in range(tries):
            side.step(approval.run_id, [model.Call(*approval.action)])

    @precondition(lambda self: any(side.model.grants for side in self.sides))
    @rule(side=sides, switch=st.sampled_from(SWITCHES), minutes=st.sampled_from([20, math.inf]))
    def flip_a_switch(self, side, switch, minutes):
        real, tenant = self.sides[side].real, self.sides[side].model
        if tenant.switches.pop(switch, None):
            real.lift(*switch)
            return
        ends = tenant.switches[switch] = tenant.now + minutes
        expiry = None if ends == math.inf else self.world.start + timedelta(minutes=ends)
        real.switch(*switch, expiry)

    @precondition(lambda self: any(len(side.proposed) > 10 for side in self.sides))
    @rule(data=st.data())
    def close(self, data):
        side, run_id = self.pick(data, lambda side: list(side.model.runs))
        side.real.close(run_id)
        side.model.close(run_id)

    @precondition(lambda self: any(side.proposed for side in self.sides))
    @rule(minutes=st.sampled_from([1, 20, 59, 60]))
    def let_time_pass(self, minutes):
        self.world.advance(minutes)
        for side in self.sides:
            side.model.now += minutes
            side.assert_reads_as_the_model()

    def teardown(self):
        for side in self.sides:
            side.assert_reads_as_the_model()
        self.world.assert_state_follows_from_events()


def explore(new_world, sequences):
    run_state_machine_as_test(
        lambda: TwoTenants(new_world()),
        settings=settings(
            max_examples=sequences,
            phases=[Phase.generate],
            stateful_step_count=25,
            suppress_health_check=list(HealthCheck),
        ),
    )


def test_no_sequence_of_acts_breaks_a_promise():
    with rules_in(POLICY) as rules:
        explore(lambda: InMemory(rules), sequences=100)


def test_the_promises_hold_through_a_gateway_and_its_store(database):
    with running(database, POLICY, policy_seconds=60, store_seconds=60) as gateway:
        explore(lambda: AtGateway(gateway), sequences=4)
