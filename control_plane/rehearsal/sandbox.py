"""A policy version, ready to judge steps in memory."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from control_plane.checkpoints.context import Policy
from control_plane.checkpoints.prepare import Prepared, prepare
from control_plane.checkpoints.verdicts import Asking
from control_plane.core.digests import Digester
from control_plane.core.errors import Refusal, Unavailable
from control_plane.core.keys import Key
from control_plane.core.limits import Limits
from control_plane.core.proposals import Step
from control_plane.ports import Engine, EngineDown, Engines
from control_plane.services.active_policy import Compiled
from control_plane.services.backend import new_id
from control_plane.services.rounds import run_together

T = TypeVar("T")

_CALLER = Key(id="rehearsal", name="rehearsal", role="agent", created_at=datetime.now(UTC))


@dataclass(frozen=True)
class Preparer:
    policy: Policy
    limits: Limits
    digest: Digester = field(default_factory=lambda: Digester(secrets.token_bytes(32)))

    def __call__(self, step: Step, from_record: bool = False) -> Prepared:
        return prepare(
            step,
            _CALLER,
            self.policy,
            limits=self.limits,
            digest=self.digest,
            new_id=new_id,
            from_record=from_record,
        )


@dataclass(frozen=True)
class Sandbox:
    prepare: Preparer
    engine: Engine

    async def run(self, steps: Sequence[Asking[T]]) -> list[T | Refusal]:
        return await run_together(self.engine, steps, self.prepare.limits.policy_seconds)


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
