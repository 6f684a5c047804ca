"""Admitting a step, and choosing its lane.

A small step is decided on the event loop: the quick lane. One that turns out to be more, by its
size, its evidence or its rules, starts over in a process of the pool, with an OPA to itself.
"""

import time
from contextlib import suppress
from functools import partial
from typing import NoReturn

from control_plane.adapters.telemetry.decided import Decided
from control_plane.decide.admission import Addressee, Admission
from control_plane.decide.cycle import Arrival, Cycle, Lane
from control_plane.domain.decisions import Evaluation
from control_plane.domain.kept import Kept
from control_plane.domain.keys import Key
from control_plane.domain.limits import SMALL_BODY, TooHeavy
from control_plane.domain.step import Step
from control_plane.gateway import Gateway, Service
from control_plane.policy.engine import Engine, Question, Reply, RuleTooSlow
from control_plane.proposals.context import Models
from control_plane.scheduling.batches import Batches
from control_plane.web import bodies

_QUESTIONS_A_QUERY = 8
_SLOW_RULE_SECONDS = 0.015
_SLOW_IN_A_ROW = 3
"""One slow answer may only have waited for a processor."""


class Evaluator(Service):
    def __init__(self, gateway: Gateway) -> None:
        super().__init__(gateway)
        settings = self._settings = gateway.settings
        self._admission = Admission(settings)
        self._questions = Batches(self._ask_together, _QUESTIONS_A_QUERY, (TooHeavy,))
        models = Models(
            entail=_too_heavy if settings.entailment_model else None,
            find_entities=_too_heavy if settings.entity_model else None,
        )
        self._lane = Lane(True, self._ask, models)
        self._slowness = Kept(10_000)
        """By tenant and tools: how many of their latest steps had slow rules."""
        gateway.reporter.metrics.watch_queue(self._admission.depth)

    async def evaluate(
        self,
        caller: Key,
        raw: bytes,
        idempotency_key: str | None = None,
        traceparent: str | None = None,
    ) -> Evaluation:
        caller.require("agent")
        body = self._parse_if_small(raw)
        reporter = self._gateway.reporter
        begun = reporter.begin(traceparent)
        try:
            decided = await self._admit(caller, raw, body, idempotency_key, begun.trace_id)
        except BaseException as error:
            reporter.failed(begun, error)
            raise
        reporter.decided(begun, decided)
        return decided.evaluation

    async def rehearse(self, caller: Key, raw: bytes) -> Decided:
        """What `evaluate` would decide now. It grants nothing, so it is no answer for a runtime."""
        return await self._admit(caller, raw, self._parse_if_small(raw), is_dry=True)

    def _parse_if_small(self, raw: bytes) -> bodies.Body[Step] | None:
        return bodies.parse(raw, Step, self._settings) if len(raw) <= SMALL_BODY else None

    async def _admit(
        self,
        caller: Key,
        raw: bytes,
        body: bodies.Body[Step] | None,
        idempotency_key: str | None = None,
        trace_id: str | None = None,
        is_dry: bool = False,
    ) -> Decided:
        deadline = time.monotonic() + self._settings.deadline_seconds
        to = Addressee.of(caller, body.value if body else raw)
        async with self._admission.enter(to, len(raw), deadline):
            now = self._gateway.now()
            arrival = Arrival(caller, to.tenant, idempotency_key, trace_id, now, deadline, is_dry)
            return await self._decide(arrival, raw, body)

    async def _decide(
        self, arrival: Arrival, raw: bytes, body: bodies.Body[Step] | None
    ) -> Decided:
        if body is None:
            return await self._in_the_pool(arrival, raw)
        kind = (arrival.tenant, *sorted({call.name for call in body.value.tool_calls}))
        with suppress(TooHeavy):
            async with self._admission.quick_turn(arrival.tenant, arrival.seconds_left):
                if (slowness := self._slowness.get(kind) or 0) < _SLOW_IN_A_ROW:
                    try:
                        decided = await Cycle(self._gateway, self._lane, arrival, body).decide()
                    except _RulesTooSlow:
                        self._slowness.put(kind, _SLOW_IN_A_ROW)
                        raise
                    is_slow = decided.rule_seconds > _SLOW_RULE_SECONDS
                    self._slowness.put(kind, slowness + 1 if is_slow else 0)
                    return decided
        decided = await self._in_the_pool(arrival, raw)
        # The pool measures processor time, so its word counts for more.
        is_slow = decided.rule_seconds > _SLOW_RULE_SECONDS
        slowness = self._slowness.get(kind) or 0
        self._slowness.put(kind, 10 * _SLOW_IN_A_ROW if is_slow else max(slowness - 1, 0))
        return decided

    async def _in_the_pool(self, arrival: Arrival, raw: bytes) -> Decided:
        left, job = arrival.seconds_left, partial(_decide_slowly, arrival, raw)
        return await self._gateway.pool.run(
            arrival.tenant, job, wait=left, limit=left + self._settings.store_seconds
        )

    async def _ask(self, tenant: str, engine: Engine, question: Question, _: float) -> Reply:
        """A tenant's questions share queries with each other only, so only they share a fate."""
        return await self._questions.submit((engine, question), owner=(tenant, id(engine)))

    async def _ask_together(self, asked: list[tuple[Engine, Question]]) -> list[Reply]:
        timeout = self._settings.policy_seconds / 10 + len(asked) * _SLOW_RULE_SECONDS
        try:
            return await asked[0][0].ask_briefly([question for _, question in asked], timeout)
        except RuleTooSlow:
            raise _RulesTooSlow from None


class _RulesTooSlow(TooHeavy):
    pass


def _too_heavy(_: object) -> NoReturn:
    raise TooHeavy


async def _decide_slowly(arrival: Arrival, raw: bytes, gateway: Gateway) -> Decided:
    body = bodies.parse(raw, Step, gateway.settings)
    return await Cycle(gateway, gateway[_slow_lane], arrival, body).decide()


def _slow_lane(gateway: Gateway) -> Lane:
    async def ask(tenant: str, engine: Engine, question: Question, seconds: float) -> Reply:
        [reply] = await engine.ask([question], seconds)
        return reply

    return Lane(False, ask, gateway.models())
