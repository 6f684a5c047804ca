"""Middleware that puts a LangChain or LangGraph agent under a gateway."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from pydantic import BaseModel, ValidationError
from typing_extensions import Unpack

from esclusa import (
    ApprovalPending,
    Denied,
    EsclusaError,
    Identity,
    Refused,
    ResultStatus,
    Run,
    Unreachable,
)
from esclusa.adapters import needs_extra
from esclusa.adapters.gate import Gate, GovernedRun, Grant, Options
from esclusa.adapters.history import Said
from esclusa.searching import run_of_the_tool
from esclusa.values import structured

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain_core.callbacks import BaseCallbackManager, Callbacks
    from langchain_core.documents import Document
    from langchain_core.messages import (
        AIMessage,
        AnyMessage,
        HumanMessage,
        SystemMessage,
        ToolCall,
        ToolMessage,
        convert_to_messages,
    )
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import RunnableConfig, var_child_runnable_config
    from langgraph.config import get_config
    from langgraph.errors import GraphBubbleUp, GraphInterrupt
    from langgraph.prebuilt.tool_node import ToolCallRequest
    from langgraph.runtime import Runtime, get_runtime
    from langgraph.types import Command, interrupt

__all__ = ["EsclusaMiddleware", "EsclusaRetriever", "Identity", "Options"]

Result: TypeAlias = ToolMessage | Command[Any]


def _as_plain_error(error: EsclusaError) -> tuple[type, tuple[Any, ...]]:
    """For pickle, which could not find a class of `_FINAL` by its name."""
    return type(error).__bases__[0], error.args


# LangChain's retries, fallbacks and error handlers let only a `GraphBubbleUp` through. Any other
# error they try again, and in the end they hand its text to the user as the answer.
_FINAL = {
    kind: type(kind.__name__, (kind, GraphBubbleUp), {"__reduce__": _as_plain_error})
    for kind in (EsclusaError, Denied, ApprovalPending, Refused, Unreachable)
}


@contextmanager
def _errors_are_final() -> Iterator[None]:
    try:
        yield
    except EsclusaError as error:
        if final := _FINAL.get(type(error)):
            raise final(*error.args) from error
        raise


class EsclusaMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """List it last, so that it judges a call as the other middleware left it."""

    def __init__(
        self, identify: Callable[[Runtime[Any]], Identity], **options: Unpack[Options]
    ) -> None:
        self._gate = Gate(identify, options)

    @_errors_are_final()
    def _run(self, runtime: Runtime[Any]) -> GovernedRun:
        return self._gate.run(runtime)

    def before_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        history = (m for m in reversed(state["messages"]) if not isinstance(m, SystemMessage))
        self._gate.run(runtime).hear(map(_said, history))

    async def abefore_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await to_thread(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        run = self._run(request.runtime)
        with _unstreamed():
            response = handler(request)
        _review(run, response)
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        run = self._run(request.runtime)
        with _unstreamed():
            response = await handler(request)
        await to_thread(_review, run, response)
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        run = self._run(get_runtime())
        try:
            grant = _ask(run, request.tool_call)
        except Denied as denial:
            return _refusal(request.tool_call, denial)
        try:
            with run.running_a_tool(grant.child), _unstreamed_if_direct(request):
                result = handler(request)
        except BaseException as error:
            _report_error(run, grant, error)
            raise
        _conclude(run, grant.call_id, request, result)
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        run = self._run(get_runtime())
        try:
            grant = await to_thread(_ask, run, request.tool_call)
        except Denied as denial:
            return _refusal(request.tool_call, denial)
        try:
            with run.running_a_tool(grant.child), _unstreamed_if_direct(request):
                result = await handler(request)
        except BaseException as error:
            await to_thread(_report_error, run, grant, error)
            raise
        await to_thread(_conclude, run, grant.call_id, request, result)
        return result


class EsclusaRetriever(BaseRetriever):
    """Finds what a run may read. Within a governed tool, leave `run` out: it is the caller's."""

    run: Run | None = None
    limit: int = 5
    sources: list[str] | None = None

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        found = (self.run or run_of_the_tool()).search(
            query, limit=self.limit, sources=self.sources
        )
        own = {"source", "score", "updated_at"}
        return [
            Document(
                each.content,
                metadata=each.metadata | each.model_dump(mode="json", include=own, by_alias=False),
            )
            for each in found
        ]


def _said(message: AnyMessage) -> Said | None:
    if isinstance(message, HumanMessage):
        return Said("user", str(message.text))
    return Said("assistant", str(message.text)) if isinstance(message, AIMessage) else None


@_errors_are_final()
def _ask(run: GovernedRun, call: ToolCall) -> Grant:
    """What the graph is resumed with is never read: only the gateway's allow ends the loop."""
    while True:
        try:
            return run.check_call(call["name"], call["args"], call["id"])
        except ApprovalPending as held:
            interrupt(held.check.to_json())


def _report_error(run: GovernedRun, grant: Grant, error: BaseException) -> None:
    """A subagent's pause leaves its call open, so that the resume finds the same child."""
    if not (grant.delegates and isinstance(error, GraphInterrupt)):
        run.report_error(grant.call_id, error)


def _refusal(call: ToolCall, denial: Denied) -> ToolMessage:
    return ToolMessage(
        str(denial), tool_call_id=call["id"] or "", name=call["name"], status="error"
    )


@_errors_are_final()
def _conclude(run: GovernedRun, call_id: str, request: ToolCallRequest, result: Result) -> None:
    message = next((each for each in _messages_in(result) if isinstance(each, ToolMessage)), None)
    run.report(call_id, _status(request, message), message and structured(message.text))
    if message and request.tool and request.tool.return_direct:
        run.check_answer(message.text)


def _messages_in(result: Any) -> list[Any]:
    if isinstance(result, list):
        return [message for each in result for message in _messages_in(each)]
    if not isinstance(update := getattr(result, "update", None), dict):
        return [result]
    messages = update.get("messages", [])
    return convert_to_messages(messages if isinstance(messages, list) else [messages])


def _status(request: ToolCallRequest, message: ToolMessage | None) -> ResultStatus:
    """An error message is an exception that LangChain caught, and says nothing of its effects.

    Only a call whose arguments do not fit is known never to have started.
    """
    if not (message and message.status == "error"):
        return "success"
    schema = request.tool and request.tool.tool_call_schema
    try:
        if isinstance(schema, type) and issubclass(schema, BaseModel):
            schema.model_validate(request.tool_call["args"])
    except ValidationError:
        return "failed"
    return "unknown"


@_errors_are_final()
def _review(run: GovernedRun, response: ModelResponse) -> None:
    """Runs inside the model's node, so that a denied answer never enters the state."""
    replies = [message for message in response.result if isinstance(message, AIMessage)]
    if tokens := sum(r.usage_metadata["total_tokens"] for r in replies if r.usage_metadata):
        run.report_usage(tokens)
    text = "".join(reply.text for reply in replies)
    if response.structured_response is not None:
        run.check_answer(response.structured_response)
    elif any(reply.tool_calls for reply in replies):
        run.assistant_said(text)
    else:
        run.check_answer(text)


@contextmanager
def _unstreamed() -> Iterator[None]:
    """Hides the model from the caller's streams, which then get its message whole, once checked.

    The `nostream` tag would not do: `astream_events` ignores it.
    """
    config = get_config()
    token = var_child_runnable_config.set({**config, "callbacks": _without_streams(config)})
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


@contextmanager
def _unstreamed_if_direct(request: ToolCallRequest) -> Iterator[None]:
    """Such a tool's output is the answer. It is run with the call's own config, not the ambient."""
    if not (request.tool and request.tool.return_direct):
        yield
        return
    request.runtime.config["callbacks"] = _without_streams(request.runtime.config)
    with _unstreamed():
        yield


def _without_streams(config: RunnableConfig) -> Callbacks:
    if isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        callbacks = callbacks.copy()
        for handler in [h for h in callbacks.handlers if hasattr(h, "tap_output_aiter")]:
            callbacks.remove_handler(handler)
    return callbacks
