"""What the contract says must happen to one tenant under `policy/`. It shares no code with Esclusa.

Time is whole minutes from the start of a budget window. Money is a `Fraction`.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction

APPROVAL_TIME = IDLE_TIME = 60
WINDOW = 120
PAID_LIMIT, APPROVAL_THRESHOLD = Fraction("0.6"), Fraction("0.2")
CALLS_PER_RUN = 6

ALLOW, ESCALATE, HELD_BACK = "allow", "approval_required", "step_not_granted"


@dataclass(frozen=True)
class Call:
    tool: str
    amount: str
    call_id: str | None = None
    key: str | None = None

    @property
    def action(self):
        return self.tool, self.amount

    @property
    def cost(self):
        return Fraction(self.amount if self.tool == "pay" else 0)

    @property
    def is_write(self):
        return self.tool in ("pay", "shell")

    @property
    def needs_approval(self):
        return self.tool == "reveal" or self.cost > APPROVAL_THRESHOLD


@dataclass
class Grant:
    run_id: str
    call: Call
    at: int
    result: str = "pending"


@dataclass
class Approval:
    run_id: str
    action: tuple
    at: int
    status: str = "pending"


@dataclass
class Run:
    outcome: str = "running"
    touched_at: int = 0
    closed: bool = False


@dataclass
class Tenant:
    """Nothing is counted or indexed: each answer is worked out from all that was ever granted."""

    now: int = 0
    runs: dict = field(default_factory=dict)
    grants: list = field(default_factory=list)
    approvals: list = field(default_factory=list)
    switches: dict = field(default_factory=dict)
    """When each one, by kind and name, ends."""

    def step(self, run_id, calls, answers, atomic):
        """For each proposal, `allow` or the code that must stand in its way."""
        run = self.runs.setdefault(run_id, Run())
        run.touched_at = self.now
        if fault := self._fault(run_id):
            verdicts = [fault] * (len(calls) + answers)
        else:
            verdicts = self._judge(run_id, calls, answers, atomic)
        if run.closed:
            return verdicts
        if answers and verdicts[-1] == ALLOW:
            run.outcome = "completed"
        else:
            denied = set(verdicts) - {ALLOW, ESCALATE, HELD_BACK}
            run.outcome = "policy_blocked" if denied else "running"
        return verdicts

    def report(self, run_id, call_id, result):
        """Whether the result is taken."""
        if named := self._named(run_id, call_id):
            self.runs[run_id].touched_at = self.now
            *_, before, last = None, *named
            if last.call.is_write and before and before.result in ("failed", "doubted"):
                result = "doubted" if result == "failed" else result
            is_news = (last.result, result) != ("doubted", "unknown")
            if is_news and last.result not in ("success", "failed"):
                last.result = result
        return bool(named)

    def decide(self, approval, status):
        """Whether the decision is taken."""
        if self.status_of(approval) != "pending":
            return False
        approval.status, run = status, self.runs[approval.run_id]
        run.touched_at = self.now
        if status == "rejected":
            run.outcome = "policy_blocked"
        return True

    def close(self, run_id):
        self.runs[run_id].closed, self.runs[run_id].outcome = True, "refused"
        for approval in self._approvals(run_id, "pending", "approved"):
            approval.status = "withdrawn"

    def status(self, run_id):
        run = self.runs[run_id]
        if self._approvals(run_id, "pending"):
            return "needs_approval"
        is_idle = run.outcome == "running" and self.now >= run.touched_at + IDLE_TIME
        return "failed" if is_idle else run.outcome

    def status_of(self, approval):
        is_open = approval.status in ("pending", "approved")
        return "expired" if is_open and self.now >= approval.at + APPROVAL_TIME else approval.status

    def paid(self):
        return sum(g.call.cost for g in self._standing() if g.at // WINDOW == self.now // WINDOW)

    def _judge(self, run_id, calls, answers, atomic):
        before = deepcopy((self.grants, self.approvals))
        verdicts = [self._propose(run_id, call) for call in calls] + [ALLOW] * answers
        if atomic and set(verdicts) != {ALLOW}:
            self.grants, self.approvals = before
            verdicts = [HELD_BACK if verdict == ALLOW else verdict for verdict in verdicts]
        for call, verdict in zip(calls, verdicts, strict=False):
            if verdict == ESCALATE and not self._approvals(run_id, "pending", of=call):
                self.approvals.append(Approval(run_id, call.action, self.now))
        return verdicts

    def _propose(self, run_id, call):
        objection = self._objection(run_id, call)
        if objection:
            return objection
        if call.needs_approval:
            if not (approved := self._approvals(run_id, "approved", of=call)):
                return ESCALATE
            approved[0].status = "used"
        self.grants.append(Grant(run_id, call, self.now))
        return ALLOW

    def _fault(self, run_id):
        if self.runs[run_id].closed:
            return "run_closed"
        if self._is_off("run", run_id) or self._is_off("agent", "support"):
            return "kill_switch"
        return None

    def _objection(self, run_id, call):
        if self._is_off("tool", call.tool):
            return "kill_switch"
        last = self._named(run_id, call.call_id)[-1:]
        if any(grant.call != call and grant.result in ("pending", "unknown") for grant in last):
            return "call_id_conflict"
        if original := self._original(run_id, call):
            return "duplicate_call" if original.action == call.action else "idempotency_conflict"
        calls_made = sum(grant.run_id == run_id for grant in self._standing())
        if calls_made >= CALLS_PER_RUN or self.paid() + call.cost > PAID_LIMIT:
            return "budget_exceeded"
        if self._approvals(run_id, "rejected", of=call):
            return "approval_rejected"
        return None

    def _original(self, run_id, call):
        writes = [g for g in self._standing() if g.call.is_write and call.is_write]
        in_run = [grant.call for grant in writes if grant.run_id == run_id]
        same = [g.call for g in self._named(run_id, call.call_id)[-1:] if g in writes]
        same = [earlier for earlier in same if earlier == call]
        if call.key:
            same += [grant.call for grant in writes if grant.call.key == call.key]
        elif call.tool != "shell":
            same += [each for each in in_run if each.action == call.action and not each.key]
        return same[0] if same else None

    def _named(self, run_id, call_id):
        return [g for g in self.grants if (g.run_id, g.call.call_id) == (run_id, call_id)]

    def _standing(self):
        return [grant for grant in self.grants if grant.result != "failed"]

    def _approvals(self, run_id, *statuses, of=None):
        return [
            approval
            for approval in self.approvals
            if approval.run_id == run_id
            and self.status_of(approval) in statuses
            and (of is None or approval.action == of.action)
        ]

    def _is_off(self, kind, name):
        return self.now < self.switches.get((kind, name), 0)
