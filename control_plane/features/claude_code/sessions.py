"""Which run an event belongs to.

A session is a run. Claude Code keeps a session's id when it is resumed, so one whose run has
ended goes on in `ID.2`, `ID.3` and so on. A subagent is the child `RUN.AGENT_ID`.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from control_plane.domain.keys import Reach
from control_plane.domain.state import Call, Run
from control_plane.features.claude_code.model import ClaudeCodeEvent
from trace_store import calls, runs
from trace_store.tx import Tx

ENDED = "The Claude Code session ended."
_DEFAULT_SUBAGENT = "general-purpose"


class Seat(NamedTuple):
    run_id: str
    run: Run | None
    """`None` until it has started."""
    resumes: str | None = None
    delegated_by: Call | None = None
    """For a child that has not started."""


def seat_of(tx: Tx, reach: Reach, event: ClaudeCodeEvent) -> Seat:
    session = _latest(tx, reach, event.session_id, _has_ended)
    if not (event.agent_id and session.run and session.run.has_delegated):
        return session
    child_id = f"{session.run_id}.{event.agent_id}"
    child = _latest(tx, reach, child_id, lambda run: run.disowned is not None)
    if child.run:
        return child
    may_start = event.hook_event_name in ("SubagentStart", "PreToolUse")
    call = _unserved_call(tx, session.run, event.agent_type) if may_start else None
    return Seat(child.run_id, None, delegated_by=call) if call else session


def _latest(tx: Tx, reach: Reach, first_id: str, is_over: Callable[[Run], bool]) -> Seat:
    run_id, before = first_id, None
    for number in count(2):
        run = next(iter(runs.named(tx, reach, run_id)), None)
        if run is None or not is_over(run):
            break
        run_id, before = f"{first_id}.{number}", run_id
    return Seat(run_id, run, resumes=before)


def _has_ended(run: Run) -> bool:
    """One that was closed in any other way stays closed."""
    return run.closed and run.outcome.reason == ENDED


def _unserved_call(tx: Tx, session: Run, agent_type: str | None) -> Call | None:
    """No event says which call started a subagent. It takes the oldest that asked for its type."""
    family = [run for run in runs.family(tx, session) if not run.closed]
    served = {(by.run_id, by.call_id) for run in family if (by := run.delegated_by)}
    waiting = (call for run in family if run.has_delegated for call in calls.pending(tx, run.key))
    for call in waiting:
        is_free = call.delegates and (call.run_id, call.call_id) not in served
        if is_free and agent_type in (None, _type_asked_by(call)):
            return call
    return None


def _type_asked_by(call: Call) -> object:
    return (call.arguments or {}).get("subagent_type") or _DEFAULT_SUBAGENT
