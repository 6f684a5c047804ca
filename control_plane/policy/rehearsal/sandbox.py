"""A policy version, ready to judge steps in memory."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar

from control_plane.decide.inquiry import Inquiry
from control_plane.decide.prepare import Prepared, prepare
from control_plane.decide.verdicts import Asking
from control_plane.detect.sensitive.privacy import ENTITY_TYPES
from control_plane.detect.sensitive.spans import Span
from control_plane.domain.digests import Digester
from control_plane.domain.errors import Refusal, Unavailable
from control_plane.domain.events import ProposalChecked
from control_plane.domain.kept import Kept
from control_plane.domain.keys import Key
from control_plane.domain.limits import Limits
from control_plane.domain.state import Run
from control_plane.domain.step import Step
from control_plane.gateway import new_id
from control_plane.policy.active import Compiled
from control_plane.policy.engine import Engine, EngineDown, Engines, Question, Reply
from control_plane.proposals.context import Models, Policy
from control_plane.scheduling.batches import Batches

T = TypeVar("T")

_CALLER = Key(id="rehearsal", name="rehearsal", role="agent", created_at=datetime.now(UTC))


@dataclass(frozen=True)
class Preparer:
    policy: Policy
    limits: Limits
    digest: Digester = field(default_factory=lambda: Digester(secrets.token_bytes(32)))
    kept: Kept = field(default_factory=lambda: Kept(0))

    def __call__(self, step: Step, run: Run | None = None) -> Prepared:
        return self._prepare(step, models=Models(), marks=(run and run.secret_marks) or ())

    def again(self, step: Step, checks: Sequence[ProposalChecked]) -> Prepared:
        """A recorded step. What the language models said of it then stands in for them."""
        entities = {
            checked.proposal["content"]: [
                Span(**dict(finding)) for finding in found.findings if finding.type in ENTITY_TYPES
            ]
            for checked in checks
            if (found := checked.check.classification)
        }
        prepared = self._prepare(
            step, from_record=True, models=Models(find_entities=lambda t: entities.get(t, []))
        )
        for case, checked in zip(prepared.cases, checks, strict=True):
            case.recall(checked)
        return prepared

    def _prepare(self, step: Step, **options: Any) -> Prepared:
        return prepare(
            step,
            _CALLER,
            self.policy,
            limits=self.limits,
            digest=self.digest,
            new_id=new_id,
            kept=self.kept,
            **options,
        )


@dataclass(frozen=True)
class Sandbox:
    prepare: Preparer
    engine: Engine

    async def run(self, steps: Sequence[Asking[T]]) -> list[T | Refusal]:
        """Their questions share queries, so none of the steps may bear on another."""
        batches = Batches(self._ask_together, len(steps), shared_faults=())

        async def conduct(step: Asking[T]) -> T | Refusal:
            inquiry = Inquiry(
                lambda *asked: batches.submit(asked),
                self.engine.silences,
                self.prepare.limits.policy_seconds,
            )
            try:
                return await inquiry.conduct(step)
            except Refusal as refusal:
                return refusal

        return await asyncio.gather(*map(conduct, steps))

    async def _ask_together(self, asked: list[tuple[Question, float]]) -> list[Reply]:
        seconds = min(seconds for _, seconds in asked)
        return await self.engine.ask([question for question, _ in asked], seconds)


@asynccontextmanager
async def sandbox(compiled: Compiled, engines: Engines, limits: Limits) -> AsyncIterator[Sandbox]:
    try:
        engine = await engines.start(compiled.bundle)
    except EngineDown as error:
        raise Unavailable(str(error)) from error
    try:
        yield Sandbox(Preparer(compiled.policy, limits), engine)
    finally:
        await engine.close()
