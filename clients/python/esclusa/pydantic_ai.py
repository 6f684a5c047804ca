"""A capability that puts a Pydantic AI agent under a gateway."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from typing_extensions import Self, Unpack

from esclusa import ApprovalPending, Denied, Identity, NoEffect
from esclusa.adapters import needs_extra
from esclusa.adapters.gate import Gate, Options
from esclusa.adapters.history import Said
from esclusa.values import structured

with needs_extra("pydantic-ai"):
    from pydantic_ai import RunContext, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import (
        ApprovalRequired,
        ToolFailed,
        ToolFailedError,
        ToolRetryError,
        UserError,
    )
    from pydantic_ai.messages import (
        ModelMessage,
        ModelResponse,
        SystemPromptPart,
        TextContent,
        ToolCallPart,
        ToolReturn,
        UserContent,
        UserPromptPart,
    )
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.output import OutputContext

__all__ = ["EsclusaCapability", "Identity", "Options"]

_ALLOWED = ContextVar[dict[str, Any]]("allowed")


class _Rewritten(UserError, NoEffect):
    pass


class EsclusaCapability(AbstractCapability[Any]):
    """The agent can pause only if `DeferredToolRequests` is among its output types."""

    def __init__(
        self, identify: Callable[[RunContext[Any]], Identity], **options: Unpack[Options]
    ) -> None:
        super().__init__()
        self._gate = Gate(identify, options)

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """The one hook that runs both for a realtime session and for a browser's WebRTC call."""
        if ctx.realtime:
            raise UserError("A realtime model speaks before Esclusa can check it. Use run().")
        return self

    async def before_run(self, ctx: RunContext[Any]) -> None:
        await to_thread(self._gate.run(ctx).hear, _newest_first(ctx))

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if request_context.streaming:
            raise UserError("A stream would show the answer before Esclusa checks it. Use run().")
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        run, tools = self._gate.run(ctx), request_context.model_request_parameters.function_tools
        if tokens := response.usage.total_tokens:
            await to_thread(run.report_usage, tokens)
        called = {call.tool_name for call in response.tool_calls}
        if response.text and any(tool.name in called for tool in tools):
            await to_thread(run.assistant_said, response.text)
        return response

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        """Judges `call.args`: `args` is coerced, and no longer has the shape of the schema."""
        run = self._gate.run(ctx)
        try:
            call_id, delegates, child = await to_thread(
                run.check_call, call.tool_name, call.args or {}, call.tool_call_id
            )
        except ApprovalPending as held:
            raise ApprovalRequired(held.check.to_json()) from None
        except Denied as denial:
            # Unlike `ModelRetry`, this does not end the run at the second denial.
            raise ToolFailed(str(denial)) from None
        allowed = _ALLOWED.set(dict(args))
        try:
            with run.running_a_tool(child):
                result = await handler(args)
        except BaseException as error:
            own = error.__cause__ if isinstance(error, ToolRetryError | ToolFailedError) else None
            if not (delegates and isinstance(error, ApprovalRequired)):  # a pause keeps its child
                await to_thread(run.report_error, call_id, own or error)
            raise
        finally:
            _ALLOWED.reset(allowed)
        output = result.return_value if isinstance(result, ToolReturn) else result
        await to_thread(run.report, call_id, "success", structured(output))
        return result

    async def before_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
    ) -> dict[str, Any]:
        if args != _ALLOWED.get():
            raise _Rewritten(
                f"Another capability changed the arguments of {call.tool_name} after Esclusa had "
                "allowed them. Make that change inside the tool."
            )
        return args

    async def after_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any
    ) -> Any:
        try:
            await to_thread(self._gate.run(ctx).check_answer, output)
        except BaseException:
            _blank_last_response(ctx.messages)
            raise
        return output


def _newest_first(ctx: RunContext[Any]) -> Iterator[Said | None]:
    """A chat interface puts the user's message at the end of the history, and gives no prompt."""
    if ctx.prompt is not None:
        yield _prompt(ctx.prompt)
    for message in reversed(ctx.messages):
        if isinstance(message, ModelResponse):
            yield Said("assistant", message.text or "")
        elif all(isinstance(part, UserPromptPart | SystemPromptPart) for part in message.parts):
            prompts = [part for part in message.parts if isinstance(part, UserPromptPart)]
            yield from (_prompt(part.content) for part in reversed(prompts))
        else:  # beside a tool's result, a "user prompt" is more of that tool's output
            yield None


def _prompt(content: str | Sequence[UserContent]) -> Said:
    parts = [content] if isinstance(content, str) else content
    texts = (part.content if isinstance(part, TextContent) else part for part in parts)
    return Said("user", "\n".join(text for text in texts if isinstance(text, str)))


def _blank_last_response(history: Sequence[ModelMessage]) -> None:
    """The answer is in the history already, and the caller can read that even after an error."""
    for message in reversed(history):
        if isinstance(message, ModelResponse):
            message.parts = []
            return
