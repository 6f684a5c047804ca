"""The pure judge over a ledger in memory: no gateway, no store and no HTTP."""

import asyncio
from contextlib import AsyncExitStack, contextmanager
from datetime import UTC, datetime

from control_plane.adapters.opa.engine import engines_for
from control_plane.decide.judge import judge
from control_plane.decide.verdicts import Verdict
from control_plane.domain.journal import Journal
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import RunKey
from control_plane.domain.step import Step
from control_plane.gateway import new_id
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.read import read_directory
from control_plane.policy.rehearsal.sandbox import sandbox
from control_plane.settings import Settings
from tests.support.api import Run

MIDNIGHT = datetime(2027, 3, 1, tzinfo=UTC)
_WHO = {
    "tenantId": "acme",
    "runId": "r1",
    "agent": "support",
    "userOrEvent": "user:42",
    "roles": ["support"],
}


@contextmanager
def rules_in(directory):
    """Gives the policy's way to prepare a step, and a real OPA's way to answer a question."""
    settings, stack = Settings(policy_seconds=60), AsyncExitStack()
    engines = engines_for(settings)
    compiled = compile_policy(read_directory(directory), engines)
    with asyncio.Runner() as loop:
        box = loop.run(stack.enter_async_context(sandbox(compiled, engines, settings)))

        def answer(question):
            [reply] = loop.run(box.engine.ask([question], 60))
            return Verdict(reply.outputs)

        try:
            yield box.prepare, answer
        finally:
            loop.run(stack.aclose())


class Bench:
    """`answer` turns each question that the judge yields into a verdict."""

    def __init__(self, prepare, answer):
        self.prepare, self.answer = prepare, answer
        self.ledger, self.now = Ledger(), MIDNIGHT

    def journal(self, tenant="acme", run_id="r1"):
        return Journal(self.ledger, RunKey(tenant, run_id), self.now, new_id)

    def prepared(self, **fields):
        step = Step.model_validate(fields if "delegatedBy" in fields else _WHO | fields)
        return self.prepare(step, self.ledger.runs.get((step.tenant_id, step.run_id)))

    def evaluate(self, **fields):
        prepared, verdict = self.prepared(**fields), None
        asking = judge(self.journal(*prepared.run), prepared)
        while True:
            try:
                question = asking.send(verdict)
            except StopIteration as done:
                return done.value
            verdict = self.answer(question)

    def step(self, **fields):
        """The reply as the API would send it."""
        return self.evaluate(**fields).model_dump(mode="json", by_alias=True)

    def run(self, **fields):
        return _RunOnBench(self, fields)


class _RunOnBench(Run):
    """The same shorthand as for a run at a gateway, as far as it only sends steps."""

    def __init__(self, bench, fields):
        self.bench, self.fields = bench, _WHO | fields

    def step(self, **fields):
        return self.bench.step(**self.fields | fields)
