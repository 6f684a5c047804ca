"""Drives several steps at once, so that their questions share queries to OPA."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from control_plane.decide.verdicts import Asking, Verdict
from control_plane.domain.errors import Refusal
from control_plane.policy.engine import Engine, EngineDown, Question, RuleError

T = TypeVar("T")

# A failed query does not say whose rule failed, so it is narrowed down: the group, then each step,
# then each policy. The first two get a share of the time, which keeps the whole search short.
_GROUP_SHARE = 0.25
_STEP_SHARE = 0.5
# Nor does a slow query say whose rule was slow. Past this average, nobody is charged for it, and
# the steps go on apart, each on its own account.
_USUAL_SECONDS = 0.002
_WORTH_HALVING = 8


@dataclass
class _Asker(Generic[T]):
    step: Asking[T]
    seconds_left: float
    question: Question = field(init=False)
    outcome: T | Refusal | None = None
    fault: str | None = None
    apart: bool = False
    runaways: dict[str, str] = field(default_factory=dict)
    """Policies that ran out of time once in this step, and are not waited for again."""

    def advance(self, verdict: Verdict | None) -> None:
        try:
            asked = next(self.step) if verdict is None else self.step.send(verdict)
            while self.fault or self.seconds_left <= 0:
                fault = self.fault or "this step has used up its time for policies"
                asked = self.step.send(Verdict(fault=fault))
            policies = [name for name in asked.policies if name not in self.runaways]
            self.question = Question(policies, asked.input)
        except StopIteration as done:
            self.outcome = done.value
        except Refusal as refusal:
            self.outcome = refusal


async def run_together(
    engine: Engine, steps: Sequence[Asking[T]], seconds_each: float, on_a_thread: bool = False
) -> list[T | Refusal]:
    """No step may return `None`. Steps that will read much text are best run `on_a_thread`."""
    askers = [_Asker(step, seconds_each) for step in steps]
    if on_a_thread or len(askers) < _WORTH_HALVING:
        await _drive(engine, askers, on_a_thread)
    else:
        # OPA answers one half while the other is being asked about or recorded.
        halves = (_drive(engine, askers[start::2], on_a_thread) for start in (0, 1))
        for error in filter(None, await asyncio.gather(*halves, return_exceptions=True)):
            raise error
    return [asker.outcome for asker in askers if asker.outcome is not None]


async def _drive(engine: Engine, waiting: list[_Asker[T]], on_a_thread: bool) -> None:
    verdicts: Sequence[Verdict | None] = [None] * len(waiting)
    while waiting:
        if on_a_thread:
            await asyncio.to_thread(_advance, waiting, verdicts)
        else:
            _advance(waiting, verdicts)
        if waiting := [asker for asker in waiting if asker.outcome is None]:
            verdicts = await _ask(engine, waiting)


def _advance(askers: list[_Asker[T]], verdicts: Sequence[Verdict | None]) -> None:
    for asker, verdict in zip(askers, verdicts, strict=True):
        asker.advance(verdict)


async def _ask(engine: Engine, askers: list[_Asker[Any]]) -> list[Verdict]:
    alone = len(askers) == 1
    if not alone and any(asker.apart for asker in askers):
        return await _ask_singly(engine, askers)
    timeout = min(a.seconds_left for a in askers) * (_STEP_SHARE if alone else _GROUP_SHARE)
    try:
        replies = await engine.ask([asker.question for asker in askers], timeout)
    except (RuleError, EngineDown) as error:
        if not alone:
            return await _ask_singly(engine, askers)
        if isinstance(error, RuleError):
            return [await _ask_each_policy(engine, askers[0])]
        askers[0].fault = str(error).rstrip(".")
        return [Verdict(fault=askers[0].fault)]
    share = replies.seconds / len(askers)
    for asker in askers:
        if alone or share <= _USUAL_SECONDS:
            asker.seconds_left -= share
        else:
            asker.apart = True
    return [
        Verdict(outputs, errors=asker.runaways)
        for asker, outputs in zip(askers, replies.outputs, strict=True)
    ]


async def _ask_singly(engine: Engine, askers: list[_Asker[Any]]) -> list[Verdict]:
    verdicts = await asyncio.gather(*(_ask(engine, [asker]) for asker in askers))
    return [verdict for [verdict] in verdicts]


async def _ask_each_policy(engine: Engine, asker: _Asker[Any]) -> Verdict:
    verdict, timeout = Verdict(errors=dict(asker.runaways)), asker.seconds_left

    async def ask(name: str) -> float:
        started = time.monotonic()
        try:
            replies = await engine.ask([Question([name], asker.question.input)], timeout)
        except (RuleError, EngineDown) as error:
            verdict.errors[name] = str(error).rstrip(".")
            if (spent := time.monotonic() - started) < timeout:
                return spent
            # It is not charged to the step: an observed rule must not starve the enforced ones.
            asker.runaways[name] = verdict.errors[name]
            return 0
        verdict.outputs.update(replies.outputs[0])
        return replies.seconds

    asker.seconds_left -= max(await asyncio.gather(*map(ask, asker.question.policies)), default=0)
    return verdict
