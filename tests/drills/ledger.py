"""What the clients asked and were told, to be held against the store afterwards."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.support.api import call
from tests.support.gateway import damage_in, sql

POLICY = Path(__file__).with_name("policy")
SEATS = 10
"""Each tenant's budget in that policy."""
WRITES_PER_TENANT = 24


@dataclass(frozen=True)
class Write:
    tenant: str
    run: str
    call_id: str
    key: str
    cabin: str = "economy"

    @classmethod
    def numbered(cls, drill, n):
        """Tenants follow one another, so whenever a fault strikes, some budget is running out.

        Of every four writes, one repeats the one before it from another run, and one is forbidden.
        """
        return cls(
            tenant=f"{drill}-{n // WRITES_PER_TENANT}",
            run=f"run-{n % 12}",
            call_id=f"call-{n}",
            key=f"seat-{n - 1 if n % 4 == 1 else n}",
            cabin="cockpit" if n % 4 == 3 else "economy",
        )

    @property
    def step(self):
        booking = call("book_seat", self.call_id, self.key, amount=1, cabin=self.cabin)
        run = {"tenantId": self.tenant, "runId": self.run, "agent": "support"}
        return run | {"userOrEvent": "user:42", "toolCalls": [booking]}

    @property
    def headers(self):
        return {"Idempotency-Key": f"{self.tenant}/{self.call_id}"}

    def send(self, api):
        return api.request("POST", "/evaluate", self.step, self.headers)


@dataclass(frozen=True)
class Answer:
    write: Write
    decision: str
    codes: tuple[str, ...] = ()
    replayed: bool = False
    setbacks: tuple[int | None, ...] = ()
    """The status of each earlier try, or None where the connection failed."""


class Ledger:
    def __init__(self, drill):
        self.drill, self.answers, self.setbacks = drill, [], []

    def __str__(self):
        replayed = sum(answer.replayed for answer in self.answers)
        errors = sum("policy_error" in answer.codes for answer in self.answers)
        return (
            f"{len(self.answers)} answers: {len(self.granted)} allowed, {replayed} replayed, "
            f"{errors} policy_error. Retried: {self.setbacks.count(503)} after a 503, "
            f"{self.setbacks.count(None)} after a failed connection."
        )

    @property
    def granted(self):
        return [answer.write for answer in self.answers if answer.decision == "allow"]

    def breaches(self, database, verify=True):
        """Each broken promise with its cases. Every write must have had its answer by now."""
        heard = Counter((a.write.tenant, a.write.call_id, a.decision) for a in self.answers)
        stored, granted = self._stored(database), self.granted
        spent = Counter(write.tenant for write in granted)
        found = {
            "lost": list(heard - stored),
            "stored but never answered": list(stored - heard),
            "forbidden but allowed": [write for write in granted if write.cabin != "economy"],
            "allowed twice": _above(1, Counter((write.tenant, write.key) for write in granted)),
            "over budget": _above(SEATS, spent),
            "refused without a 503": sorted(set(self.setbacks) - {None, 503}),
            "damage": verify and damage_in(database),
        }
        return {promise: cases for promise, cases in found.items() if cases}

    def _stored(self, database):
        rows = sql(
            database,
            "SELECT tenant_id, payload FROM events "
            "WHERE type = 'proposal.checked' AND tenant_id LIKE :tenants",
            tenants=f"{self.drill}-%",
        )
        checks = ((tenant, json.loads(payload)["check"]) for tenant, payload in rows)
        return Counter((tenant, check["callId"], check["decision"]) for tenant, check in checks)


def _above(limit, counts):
    return [name for name, count in counts.items() if count > limit]
