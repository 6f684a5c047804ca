"""Which run an agent of the OpenAI Agents SDK acts in, once work has been handed to it.

The SDK saves nothing of ours, so after a resume, or in a later turn, the traces tell.
"""

import copy
import inspect
import weakref
from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from agents import Agent, Handoff, RunContextWrapper, UserError, handoff

from esclusa import NotAllowed, Refused
from esclusa.adapters.gate import Gate, GovernedRun
from esclusa.adapters.scope import Child, current_child

Context: TypeAlias = RunContextWrapper[Any]


class _Way(NamedTuple):
    """A handoff that was there when its source was governed."""

    source: "Place"
    tool: str


@dataclass
class _Handed:
    """An allowed handoff that delegates."""

    by: "Place"
    parent: GovernedRun
    call_id: str
    child: Child | None
    is_open: bool = True

    def end(self, output: Any) -> None:
        if self.is_open:
            self.is_open = False
            self.parent.report(self.call_id, "success", output)


@dataclass
class _Turn:
    chain: list[_Handed] = field(default_factory=list)
    """The handoffs that led to the agent, from the first."""
    leaving: list[_Handed] | None = None
    """What the handoff under way adds, if it passed through `gated`."""


class Place:
    """One governed agent's place among those that hand off to each other."""

    def __init__(self, gate: Gate[Context]) -> None:
        self._gate = gate
        self._ways_in: dict[_Way, None] = {}
        self._turns: dict[tuple[int, str | None], _Turn] = {}

    async def run(self, context: Context) -> GovernedRun:
        return self._run_below(context, (await self._turn(context)).chain)

    async def first_run(self, context: Context) -> GovernedRun:
        """The one that hears the user, whose words would vouch for nothing in a child."""
        chain = (await self._turn(context)).chain
        return chain[0].parent if chain else self._gate.run(context)

    async def answered(self, context: Context, answer: Any) -> None:
        for handed in reversed((await self._turn(context)).chain):
            await to_thread(handed.end, answer)

    def gated(
        self, given: Agent[Any] | Handoff[Any, Any], place_of: Callable[[Any], "Place | None"]
    ) -> Handoff[Any, Any]:
        own = _as_handoff(given)
        if not (target := own._agent_ref and place_of(own._agent_ref())):
            return own
        target._ways_in[_Way(self, own.tool_name)] = None

        async def invoke(context: Context, arguments: str) -> Any:
            turn, run = await self._turn(context), await self.run(context)
            handed = await to_thread(self._ask, run, own.tool_name, arguments)
            try:
                agent = await own.on_invoke_handoff(context, arguments)
            except BaseException as error:
                for each in handed:
                    await to_thread(run.report_error, each.call_id, error)
                raise
            turn.leaving = handed
            return agent

        async def explain(context: Context, error: Exception) -> Any:
            if isinstance(error, NotAllowed):
                return str(error)
            if own.failure_error_function is None:
                raise error
            told = own.failure_error_function(context, error)
            return await told if inspect.isawaitable(told) else told

        gated = copy.copy(own)
        gated.on_invoke_handoff, gated.failure_error_function = invoke, explain
        return gated

    async def hand_off(
        self, context: Context, source: Agent[Any], agent: Agent[Any], to: "Place"
    ) -> None:
        """A handoff that does not delegate stays in the run, or returns to the one that it left."""
        turn = await self._turn(context)
        leaving, turn.leaving = turn.leaving, None
        back = next((n for n, handed in enumerate(turn.chain) if handed.by is to), None)
        kept = turn.chain if leaving else turn.chain[:back]
        if leaving is None:  # no other process could find the way that it took
            ways = map(_as_handoff, source.handoffs)
            tools = {way.tool_name for way in ways if way.agent_name == agent.name}
            run = await self.run(context)
            if (kept and back is None) or tools & await to_thread(run.delegating_tools):
                raise UserError(
                    f"Esclusa cannot follow delegated work from {source.name} to {agent.name}. "
                    "Give that handoff to govern(), as an agent or made by handoff()."
                )
        for handed in reversed(turn.chain[len(kept) :]):
            await to_thread(handed.end, {"handedBackTo": agent.name})
        del self._turns[_key(context)]
        to._keep(context, _Turn([*kept, *(leaving or ())]))

    def _ask(self, run: GovernedRun, tool: str, arguments: str) -> list[_Handed]:
        if tool not in run.delegating_tools():
            return []
        grant = run.check_call(tool, arguments or {}, None)
        return [_Handed(self, run, grant.call_id, grant.child)]

    def _run_below(self, context: Context, chain: list[_Handed]) -> GovernedRun:
        return self._gate.run_as(context, chain[-1].child if chain else current_child())

    async def _turn(self, context: Context) -> _Turn:
        if turn := self._turns.get(_key(context)):
            return turn
        chain = await to_thread(self._recover, context) if self._ways_in else []
        return self._turns.get(_key(context)) or self._keep(context, _Turn(chain))

    def _keep(self, context: Context, turn: _Turn) -> _Turn:
        self._turns[key := _key(context)] = turn
        weakref.finalize(context.usage, self._turns.pop, key, None)
        return turn

    def _recover(self, context: Context) -> list[_Handed]:
        delegating = self._gate.run(context).delegating_tools()
        ways = [way for way in self._ways_above() if way.tool in delegating]
        chain: list[_Handed] = []
        while handed := next(filter(None, (_taken(way, context, chain) for way in ways)), None):
            chain.append(handed)
        return chain

    def _ways_above(self) -> list[_Way]:
        ways = list(self._ways_in)
        for way in ways:
            ways += [above for above in way.source._ways_in if above not in ways]
        return ways


def _taken(way: _Way, context: Context, chain: list[_Handed]) -> _Handed | None:
    """A run has handed its work on for as long as that handoff is its last call."""
    run = way.source._run_below(context, chain)
    try:
        calls = run.trace()["toolCalls"]
    except Refused as refusal:
        if refusal.status != 404:  # it has not begun, or it is another agent's
            raise
        return None
    match calls:
        case [*_, {"decision": "allow", "name": way.tool, "callId": call_id, "result": result}]:
            if result != "failed":
                return _Handed(way.source, run, call_id, run.child_of(call_id), result == "pending")
    return None


def _key(context: Context) -> tuple[int, str | None]:
    """The SDK makes many wrappers for one `Runner.run`, and all of them share its usage."""
    child = current_child()
    return id(context.usage), child.run_id if child else None


def _as_handoff(given: Agent[Any] | Handoff[Any, Any]) -> Handoff[Any, Any]:
    return given if isinstance(given, Handoff) else handoff(given)
