"""The receiving side: each task is a run, and what stops the run is told as the task's state."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from a2a.helpers import new_task, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import Event, EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import Message, Task, TaskState
from typing_extensions import Unpack

from esclusa import (
    ApprovalPending,
    AsyncEsclusa,
    AsyncRun,
    EsclusaError,
    Identity,
    NotAllowed,
    Reason,
    Refused,
    RunOptions,
)
from esclusa.adapters.scope import Child, running_a_tool
from esclusa.delegation import child_id

DELEGATED_BY = "delegatedBy"
"""The key in a request's metadata."""

_RUN = ContextVar[AsyncRun]("run")
_MALFORMED = (400, 413, 422)

log = logging.getLogger("esclusa")


def current_run() -> AsyncRun:
    """The run of the task that an `EsclusaExecutor` is working on."""
    if run := _RUN.get(None):
        return run
    raise EsclusaError("There is no current run outside the `execute` of an EsclusaExecutor.")


class _Rejected(Exception):
    def __init__(self, text: str, *codes: str) -> None:
        self.text, self.codes = text, list(codes)


class EsclusaExecutor(AgentExecutor):
    """Runs `executor` in the child run that a task's `delegatedBy` opens.

    `identify` names the run of a task that nobody delegated. Without it, such a task is rejected.
    """

    def __init__(
        self,
        executor: AgentExecutor,
        *,
        client: AsyncEsclusa | None = None,
        identify: Callable[[RequestContext], Identity] | None = None,
        **options: Unpack[RunOptions],
    ) -> None:
        self._executor, self._client = executor, client or AsyncEsclusa()
        self._identify, self._options = identify, options

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = _Task(context, event_queue)
        try:
            await self._work(await self._open(context), context, task)
        except _Rejected as rejected:
            await task.stop(TaskState.TASK_STATE_REJECTED, rejected.text, codes=rejected.codes)
        except NotAllowed as stop:
            await task.stop_for(stop)
        except EsclusaError as error:
            log.warning("The task %s failed: %s", context.task_id, error)
            await task.stop(TaskState.TASK_STATE_FAILED, "No decision could be had from Esclusa.")

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await self._executor.cancel(context, event_queue)

    async def _work(self, run: AsyncRun, context: RequestContext, task: "_Task") -> None:
        if context.current_task:  # or its sender would take it to be waiting still
            await task.updater.start_work()
        token = _RUN.set(run)
        try:
            if DELEGATED_BY not in context.metadata:
                return await self._executor.execute(context, task)
            with running_a_tool(Child(run.id, run.delegated_by, self._options.get("tenant"))):
                return await self._executor.execute(context, task)
        finally:
            _RUN.reset(token)

    async def _open(self, context: RequestContext) -> AsyncRun:
        """A step that proposes nothing is still denied if the run may not go on."""
        is_delegated = DELEGATED_BY in context.metadata
        run = self._child(context) if is_delegated else self._root(context)
        try:
            opened = await run.step({})
        except Refused as refusal:
            if not (is_delegated and refusal.status in _MALFORMED):
                raise
            text = f"{DELEGATED_BY} opens no run for this task: {refusal.detail}"
            raise _Rejected(text, "delegation_invalid") from None
        if opened.decision != "allow":
            objections = [reason for reason in opened.reasons if reason.effect != "flag"]
            raise _Rejected(_in_words(objections), *(reason.code for reason in objections))
        return run

    def _child(self, context: RequestContext) -> AsyncRun:
        """A task's later messages go on in the run that its first began, for the same parent."""
        match context.metadata[DELEGATED_BY]:
            case {"runId": str(parent), "callId": str(call_id)}:
                options = self._options.copy()
                if not context.current_task:
                    options["delegated_by"] = {"runId": parent, "callId": call_id}
                return self._client.run(child_id(parent, context.task_id), **options)
        raise _Rejected(f"{DELEGATED_BY} needs a runId and a callId.", "delegation_invalid")

    def _root(self, context: RequestContext) -> AsyncRun:
        if not self._identify:
            text = f"This agent takes only delegated work. Send {DELEGATED_BY} in the metadata."
            raise _Rejected(text, "delegation_invalid")
        identity: dict[str, Any] = {**self._options, **self._identify(context)}
        return self._client.run(**identity)


class _Task(EventQueue):
    """Passes events on, and notes whether the task exists yet: a state needs one to belong to."""

    def __init__(self, context: RequestContext, queue: EventQueue) -> None:
        self._queue, self._exists = queue, context.current_task is not None
        self._ids = context.task_id or "", context.context_id or ""
        self._is_answered = False
        self.updater = TaskUpdater(queue, *self._ids)

    async def enqueue_event(self, event: Event) -> None:
        if self._exists and isinstance(event, Task):
            return  # the SDK would not store it, yet would answer with its outdated state
        self._exists |= isinstance(event, Task)
        self._is_answered |= isinstance(event, Message)
        await self._queue.enqueue_event(event)

    async def stop_for(self, stop: NotAllowed) -> None:
        check = stop.check
        codes = [reason.code for reason in check.objections]
        if isinstance(stop, ApprovalPending) and check.approval:
            text = f"This waits for an approval by {check.approval.role}."
            state = TaskState.TASK_STATE_AUTH_REQUIRED
            return await self.stop(state, text, codes=codes, approval=check.approval.to_json())
        # Only a call's reasons are told. Others may quote what was withheld, such as an answer.
        text = str(stop) if check.boundary == "tool" else f"Denied: {', '.join(codes)}."
        return await self.stop(TaskState.TASK_STATE_REJECTED, text, codes=codes)

    async def stop(self, state: TaskState, text: str, **details: Any) -> None:
        if self._is_answered:  # a lone message is a whole reply, which nothing may follow
            return
        if not self._exists:
            await self.enqueue_event(new_task(*self._ids, TaskState.TASK_STATE_SUBMITTED))
        message = self.updater.new_agent_message([new_text_part(text)], {"esclusa": details})
        await self.updater.update_status(state, message)


def _in_words(reasons: list[Reason]) -> str:
    return " ".join(reason.message for reason in reasons)
