"""Where the state machine's acts are carried out: on the pure judge, or at a real gateway."""

from datetime import timedelta

from control_plane.domain.errors import Conflict
from control_plane.domain.events import ApprovalDecided, ApprovalEnded, RunClosed
from control_plane.domain.fold import fold
from control_plane.domain.keys import Key
from control_plane.domain.switches import Switch
from control_plane.features.approvals.service import require_may_decide
from tests.support.api import Api, unique
from tests.support.bench import MIDNIGHT, Bench
from tests.support.gateway import damage_in

LEAD = Key(id="lead", name="lead", role="approver", approver_roles=["lead"], created_at=MIDNIGHT)


class InMemory:
    def __init__(self, rules):
        self.bench = Bench(*rules)
        self.start = self.bench.now

    def new_tenant(self):
        return TenantInMemory(self.bench)

    def advance(self, minutes):
        self.bench.now += timedelta(minutes=minutes)

    def assert_state_follows_from_events(self):
        ledger = self.bench.ledger
        again = fold(ledger.events)
        for part in ("runs", "calls", "claims", "approvals", "counters"):
            assert getattr(again, part) == getattr(ledger, part)


class TenantInMemory:
    def __init__(self, bench):
        self.bench, self.ledger, self.id = bench, bench.ledger, unique("tenant")

    def step(self, run_id, **fields):
        return self.bench.step(tenantId=self.id, runId=run_id, **fields)

    def takes(self, run_id, result):
        try:
            self.bench.evaluate(tenantId=self.id, runId=run_id, toolResults=[result])
        except Conflict:
            return False
        return True

    def decide(self, approval_id, approves):
        approval = self.ledger.approvals[self.id, approval_id]
        try:
            require_may_decide(LEAD, approval, self.bench.now)
        except Conflict:
            return False
        status = "approved" if approves else "rejected"
        decided = ApprovalDecided(by=LEAD.name, approval_id=approval_id, status=status)
        self.bench.journal(self.id, approval.run_id).record(decided)
        return True

    def switch(self, kind, name, ends):
        act = {"reason": "Incident.", "set_by": "admin", "set_at": self.bench.now}
        switch = Switch(kind=kind, name=name, tenant_id=self.id, expires_at=ends, **act)
        self.ledger.switches[switch.key] = switch

    def lift(self, kind, name):
        del self.ledger.switches[self.id, kind, name, ""]

    def close(self, run_id):
        journal = self.bench.journal(self.id, run_id)
        for approval in journal.approvals():
            if approval.is_live(journal.now):
                journal.record(ApprovalEnded(approval_id=approval.id, status="withdrawn"))
        journal.record(RunClosed(by="agent", reason="Gave up.", status="refused"))

    def runs(self):
        now, idle = self.bench.now, self.bench.prepare.limits.idle_time
        return {r.run_id: r.standing(now, idle).status for r in self._own(self.ledger.runs)}

    def approvals(self):
        return {a.id: a.status_at(self.bench.now) for a in self._own(self.ledger.approvals)}

    def paid(self):
        return float(
            sum(
                used
                for bucket, used in self.ledger.counters.items()
                if (bucket.tenant_id, bucket.counter) == (self.id, "paid")
                and (self.bench.now - bucket.starts_at).total_seconds() < bucket.window_seconds
            )
        )

    def _own(self, table):
        return [row for row in table.values() if row.tenant_id == self.id]


class AtGateway:
    def __init__(self, gateway):
        self.gateway, clock = gateway, gateway.clock
        self.start = clock.now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(1)
        clock.now = self.start

    def new_tenant(self):
        return TenantAtGateway(self.gateway.http)

    def advance(self, minutes):
        self.gateway.clock.advance(minutes=minutes)

    def assert_state_follows_from_events(self):
        # Verifying folds every run again, and compares that with each stored row and counter.
        assert damage_in(self.gateway.database) == []


class TenantAtGateway:
    def __init__(self, http):
        self.admin = Api(http)
        self.agent = self.admin.with_key("agent", tenantId=self.admin.tenant)
        self.approver = self.admin.approver("lead")

    def step(self, run_id, **fields):
        return self.agent.run(runId=run_id).step(**fields)

    def takes(self, run_id, result):
        return is_taken(self.agent.run(runId=run_id).send(toolResults=[result]))

    def decide(self, approval_id, approves):
        check = {"approval": {"id": approval_id}}
        return is_taken(self.approver.decide(check, "approve" if approves else "reject"))

    def switch(self, kind, name, ends):
        self.admin.switch(kind, name, expiresAt=ends and ends.isoformat())

    def lift(self, kind, name):
        self.admin.lift(kind, name)

    def close(self, run_id):
        self.agent.run(runId=run_id).close("refused").raise_for_status()

    def runs(self):
        return {run["runId"]: run["finalStatus"] for run in self.agent.items("/runs")}

    def approvals(self):
        return {each["id"]: each["status"] for each in self.agent.items("/approvals")}

    def paid(self):
        [paid] = self.admin.items("/admin/budgets")
        return paid["used"]


def is_taken(response):
    assert response.status_code in (200, 409), response.text
    return response.status_code == 200
