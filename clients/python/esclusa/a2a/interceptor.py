"""The sending side: each message is a call, and what comes back is that call's output."""

import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from a2a.client import ClientCallContext, ClientCallInterceptor
from a2a.client.interceptors import AfterArgs, BeforeArgs
from a2a.helpers import get_message_text
from a2a.types import (
    Message,
    Part,
    SendMessageRequest,
    SendMessageResponse,
    StreamResponse,
    Task,
    TaskState,
    TaskStatus,
)
from google.protobuf.json_format import MessageToDict

from esclusa import AsyncRun, JsonObject, ResultStatus
from esclusa.a2a.executor import DELEGATED_BY, current_run

_TASKS_KEPT = 1024
_WAITING = (TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)
# That a remote agent failed, or says so, does not prove that it did nothing.
_RESULTS: dict[int, ResultStatus] = {
    TaskState.TASK_STATE_COMPLETED: "success",
    **dict.fromkeys(_WAITING, "success"),
    TaskState.TASK_STATE_FAILED: "unknown",
    TaskState.TASK_STATE_CANCELED: "unknown",
    TaskState.TASK_STATE_REJECTED: "unknown",
}


def _as_arguments(message: Message) -> JsonObject:
    optional = {"parts": _other_parts(message.parts), "taskId": message.task_id}
    return {"task": get_message_text(message)} | {k: v for k, v in optional.items() if v}


@dataclass
class _Call:
    """An allowed message, and what has come back so far."""

    run: AsyncRun
    id: str
    follows_up: bool
    task_id: str = ""
    status: TaskStatus = field(default_factory=TaskStatus)
    artifacts: dict[str, list[Part]] = field(default_factory=dict)
    is_reported: bool = False

    def take(self, event: Any) -> None:
        if isinstance(event, Message):
            self.status = TaskStatus(state=TaskState.TASK_STATE_COMPLETED, message=event)
        elif isinstance(event, Task):
            self.task_id, self.status = event.id, event.status
            self.artifacts = {each.artifact_id: list(each.parts) for each in event.artifacts}
        elif hasattr(event, "status"):
            self.task_id, self.status = event.task_id, event.status
        else:
            parts = self.artifacts.setdefault(event.artifact.artifact_id, [])
            parts[len(parts) if event.append else 0 :] = event.artifact.parts

    def output(self) -> JsonObject:
        state = TaskState.Name(self.status.state).removeprefix("TASK_STATE_").lower()
        pieces = [*self.artifacts.values(), self.status.message.parts]
        texts = ("".join(part.text for part in parts) for parts in pieces)
        others = _other_parts(part for parts in pieces for part in parts)
        output = {"state": state, "text": "\n".join(filter(None, texts))}
        return output | ({"parts": others} if others else {})


class EsclusaInterceptor(ClientCallInterceptor):
    """Judges each message as a call to `tool`. List it last, to judge what is really sent.

    `run` is the run that sends, or a function that finds it.
    """

    def __init__(
        self,
        tool: str,
        run: AsyncRun | Callable[[], AsyncRun] = current_run,
        *,
        arguments: Callable[[Message], JsonObject] = _as_arguments,
        wait: float = 0,
    ) -> None:
        self._tool, self._run, self._arguments, self._wait = tool, run, arguments, wait
        self._key = f"esclusa:{uuid.uuid4().hex}"
        self._unfinished: dict[str, _Call] = {}

    async def before(self, args: BeforeArgs) -> None:
        if not isinstance(request := args.input, SendMessageRequest):
            return
        run = self._run() if callable(self._run) else self._run
        check = await run.check_call(self._tool, self._arguments(request.message), wait=self._wait)
        call = _Call(run, check.call_id or "", follows_up=bool(request.message.task_id))
        if check.delegates_to:
            request.metadata[DELEGATED_BY] = {"runId": run.id, "callId": call.id}
        elif DELEGATED_BY in request.metadata:
            del request.metadata[DELEGATED_BY]
        context = args.context or ClientCallContext()  # the caller's may serve other messages too
        args.context = context.model_copy(update={"state": {**context.state, self._key: call}})

    async def after(self, args: AfterArgs) -> None:
        if (event := _event_in(args.result)) is None:
            return
        task_id = event.id if isinstance(event, Task) else event.task_id
        sent = args.context.state.get(self._key) if args.context else None
        call = sent or self._unfinished.get(task_id)
        if call is None or call.is_reported:
            return
        call.take(event)
        opens_a_stream = args.method == "send_message_streaming" and isinstance(event, Task)
        if call.follows_up and opens_a_stream and call.status.state in _WAITING:
            call.status = TaskStatus()  # that is the task as it stood before this message
        if result := _RESULTS.get(call.status.state):
            call.is_reported = True
            self._unfinished.pop(call.task_id, None)
            await call.run.report(call.id, result, call.output())
        else:
            self._unfinished[call.task_id] = call
            if len(self._unfinished) > _TASKS_KEPT:
                del self._unfinished[next(iter(self._unfinished))]


def _event_in(result: Any) -> Any:
    if isinstance(result, Task):
        return result
    if isinstance(result, SendMessageResponse | StreamResponse):
        return getattr(result, result.WhichOneof("payload") or "", None)
    return None


def _other_parts(parts: Iterable[Part]) -> list[JsonObject]:
    return [MessageToDict(part) for part in parts if not part.HasField("text")]
