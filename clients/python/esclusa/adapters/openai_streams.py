"""Keeps a governed agent's reply out of `Runner.run_streamed` until it has been checked.

The SDK queues a model's events before any hook runs, and a run can bring its own model, so there is
no place on the agent to do this. `stream_events` is where every event leaves the SDK.
"""

import functools
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Any

from agents import (
    Agent,
    AgentUpdatedStreamEvent,
    RawResponsesStreamEvent,
    RunItemStreamEvent,
    RunResultStreaming,
    StreamEvent,
)


def hold_back_answers(is_governed: Callable[[Agent[Any]], bool]) -> None:
    """Wraps `RunResultStreaming.stream_events`. Other agents' events pass as they come."""
    unchecked: Any = RunResultStreaming.stream_events

    @functools.wraps(unchecked)
    async def stream_events(result: RunResultStreaming) -> AsyncIterator[StreamEvent]:
        agent = result.current_agent
        held: list[StreamEvent] = []
        async with aclosing(unchecked(result)) as events:
            async for event in events:
                if isinstance(event, AgentUpdatedStreamEvent):
                    agent = event.new_agent
                if _calls_a_function(event):
                    for earlier in held:
                        yield earlier
                    held.clear()
                if held or (is_governed(agent) and _may_be_the_answer(event, agent)):
                    held.append(event)
                else:
                    yield event
        # A denial has raised by now. A cancelled run just ends, with neither of these.
        if result.final_output is not None or result.interruptions:
            for event in held:
                yield event

    RunResultStreaming.stream_events = stream_events  # type: ignore[method-assign,assignment]


def _may_be_the_answer(event: StreamEvent, agent: Agent[Any]) -> bool:
    if isinstance(event, RunItemStreamEvent) and event.name == "tool_output":
        return agent.tool_use_behavior != "run_llm_again"
    return isinstance(event, RawResponsesStreamEvent)


def _calls_a_function(event: StreamEvent) -> bool:
    """A reply that calls a tool or hands off is not the answer."""
    item = event.item.raw_item if isinstance(event, RunItemStreamEvent) else None
    return getattr(item, "type", None) == "function_call"
