"""Drives a step's judge, and puts its questions to the engine."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from control_plane.decide.verdicts import Asking, Verdict
from control_plane.domain.errors import Overloaded
from control_plane.domain.model import JsonObject
from control_plane.policy.engine import EngineDown, Question, Reply, RuleError, RuleTooSlow
from control_plane.policy.silences import Silences

T = TypeVar("T")

Ask = Callable[[Question, float], Awaitable[Reply]]
"""Takes the seconds that the rules may run."""

_SHARE_FOR_ALL = 0.25
"""Of one policy's time, what all of them get together before each is asked alone."""


class Inquiry:
    def __init__(
        self, ask: Ask, silences: Silences, policy_seconds: float, deadline: float = float("inf")
    ) -> None:
        self._ask, self._silences = ask, silences
        self._seconds, self._deadline = policy_seconds, deadline
        self._fault: str | None = None
        self._is_slow = False
        self._runaways: dict[str, str] = {}
        """Policies that ran out of time once in this step, and are not waited for again."""
        self.slowest = 0.0
        """The seconds that its slowest question took the rules."""

    async def conduct(self, step: Asking[T]) -> T:
        try:
            question = next(step)
            while True:
                question = step.send(await self._verdict_on(question))
        except StopIteration as done:
            outcome: T = done.value
            return outcome

    async def _verdict_on(self, question: Question) -> Verdict:
        views = {name: self._silences.view(name, question.input) for name in question.policies}
        known: dict[str, JsonObject] = {
            n: {} for n, view in views.items() if view in self._silences
        }
        verdict = Verdict(known, errors=dict(self._runaways))
        names = [name for name in views if name not in known and name not in self._runaways]
        if names and not self._fault:
            try:
                await self._ask_about(Question(names, question.input), verdict)
            except EngineDown as error:
                self._fault = str(error).rstrip(".")
        for name in names:
            if name in verdict.outputs and not any(verdict.outputs[name].values()):
                self._silences.add(views[name])
        return Verdict(fault=self._fault) if self._fault else verdict

    async def _ask_about(self, question: Question, verdict: Verdict) -> None:
        if len(question.policies) == 1 or not await self._ask_all(question, verdict):
            for name in question.policies:
                await self._ask_one(name, question, verdict)

    async def _ask_all(self, question: Question, verdict: Verdict) -> bool:
        """A failure does not say whose it was, so it is never the last word."""
        if self._is_slow and not self._runaways:
            return False
        try:
            await self._put(question, self._seconds * _SHARE_FOR_ALL, verdict)
        except RuleError as error:
            self._is_slow |= isinstance(error, RuleTooSlow)
            return False
        return True

    async def _ask_one(self, name: str, question: Question, verdict: Verdict) -> None:
        try:
            await self._put(Question([name], question.input), self._seconds, verdict)
        except RuleError as error:
            verdict.errors[name] = str(error).rstrip(".")
            if isinstance(error, RuleTooSlow):
                self._runaways[name], self.slowest = verdict.errors[name], self._seconds

    async def _put(self, question: Question, seconds: float, verdict: Verdict) -> None:
        if time.monotonic() > self._deadline:
            raise Overloaded
        reply = await self._ask(question, seconds)
        verdict.outputs.update(reply.outputs)
        self.slowest = max(self.slowest, reply.seconds)
