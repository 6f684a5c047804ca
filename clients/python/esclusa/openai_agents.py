"""Puts an agent of the OpenAI Agents SDK under a gateway."""

import copy
import inspect
import json
from asyncio import to_thread
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

from typing_extensions import Unpack

from esclusa import ApprovalPending, Denied, Identity
from esclusa.adapters import needs_extra
from esclusa.adapters.gate import (
    Gate,
    GovernedRun,
    Grant,
    Options,
    spare_id,
)
from esclusa.adapters.history import Said
from esclusa.values import structured

with needs_extra("openai-agents"):
    from agents import (
        Agent,
        AgentHookContext,
        AgentHooks,
        FunctionTool,
        GuardrailFunctionOutput,
        InputGuardrail,
        ItemHelpers,
        ModelResponse,
        RunContextWrapper,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        UserError,
    )
    from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
    from agents.tool import (
        maybe_invoke_function_tool_failure_error_function,
        set_function_tool_failure_error_function,
    )
    from agents.tool_context import ToolContext

    from esclusa.adapters.openai_handoffs import Place
    from esclusa.adapters.openai_streams import hold_back_answers
    from esclusa.adapters.openai_tools import GUARDRAIL, ungatable, ungated

__all__ = ["Identity", "Options", "govern"]

T = TypeVar("T")
Context: TypeAlias = RunContextWrapper[Any]
Ruling: TypeAlias = Grant | Denied | ApprovalPending


def govern(
    agent: Agent[T],
    identify: Callable[[RunContextWrapper[T]], Identity],
    **options: Unpack[Options],
) -> Agent[T]:
    """Returns a governed copy. Give the agent its tools and hooks first."""
    if not isinstance(agent, Agent):
        raise UserError(f"Esclusa cannot govern a {type(agent).__name__}. Give govern() an Agent.")
    others = [other for other in agent.handoffs if isinstance(other, Agent)]
    _refuse([*ungatable(agent), *(other.name for other in others if not _is_governed(other))])
    place = Place(Gate(identify, options))
    calls = _Calls(place)

    async def hear(context: Context, _: Agent[T], given: Any) -> GuardrailFunctionOutput:
        await to_thread((await place.first_run(context)).hear, _newest_first(given))
        return GuardrailFunctionOutput(output_info=None, tripwire_triggered=False)

    return agent.clone(
        tools=[calls.guard(tool) for tool in agent.tools if isinstance(tool, FunctionTool)],
        input_guardrails=[InputGuardrail(hear, "esclusa", False), *agent.input_guardrails],
        handoffs=[place.gated(other, _place_of) for other in agent.handoffs],
        hooks=_Hooks(agent.hooks or AgentHooks(), place, calls),
    )


class _Call(NamedTuple):
    name: str
    arguments: str
    id: str

    @classmethod
    def of(cls, context: ToolContext[Any]) -> "_Call":
        arguments = json.dumps(structured(context.tool_arguments or "{}"))
        return cls(context.qualified_tool_name, arguments, context.tool_call_id)


class _Calls:
    """Only `needs_approval` can pause, and only a guardrail can refuse or runs after a resume.

    To ask is to be granted, so the first hands its ruling to the second, which asks if it has none.
    """

    def __init__(self, place: Place) -> None:
        self._place = place
        self._rulings = WeakKeyDictionary[GovernedRun, dict[_Call, Ruling]]()
        self._admitted = WeakKeyDictionary[GovernedRun, dict[_Call, Grant]]()

    def guard(self, tool: FunctionTool) -> FunctionTool:
        async def needs_approval(context: Context, arguments: Any, call_id: str) -> bool:
            if await _pauses_by_itself(tool, context, arguments, call_id):
                return True
            call = _Call(tool.qualified_name, json.dumps(arguments), call_id)
            return await self._is_held(await self._place.run(context), call)

        async def invoke(context: ToolContext[Any], arguments: str) -> Any:
            run, call = await self._place.run(context), _Call.of(context)
            # The SDK skips the guardrails when it resumes an agent that is used as a tool.
            ruling = self._admitted.get(run, {}).pop(call, None) or await self._ruling(run, call)
            if not isinstance(ruling, Grant):
                if not (_is_paused(context) and (own := _own_grant(ruling, call))):
                    return str(ruling)
                ruling = Grant(own, False, run.as_child)
            return await _invoke(run, ruling, tool, context, arguments)

        guarded, admit = copy.copy(tool), ToolInputGuardrail[Any](self._admit, GUARDRAIL)
        guarded.needs_approval, guarded.on_invoke_tool = needs_approval, invoke
        guarded.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), admit]
        return guarded

    async def release_unused(self, run: GovernedRun) -> None:
        """A grant that is still here was stopped by another guardrail, so its tool never ran."""
        for ruling in self._rulings.pop(run, {}).values():
            if isinstance(ruling, Grant):
                await to_thread(run.report, ruling.call_id, "failed", "The runtime did not run it.")

    async def _is_held(self, run: GovernedRun, call: _Call) -> bool:
        ruling = await _ask(run, call)
        if isinstance(ruling, ApprovalPending):
            return True
        # A second ask for one call is denied as a duplicate, and must not displace the grant.
        self._rulings.setdefault(run, {}).setdefault(call, ruling)
        return False

    async def _admit(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        run, call = await self._place.run(data.context), _Call.of(data.context)
        if not isinstance(ruling := await self._ruling(run, call), Grant):
            return ToolGuardrailFunctionOutput.reject_content(str(ruling))
        self._admitted.setdefault(run, {})[call] = ruling
        return ToolGuardrailFunctionOutput.allow()

    async def _ruling(self, run: GovernedRun, call: _Call) -> Ruling:
        return self._rulings.get(run, {}).pop(call, None) or await _ask(run, call)


class _Hooks(AgentHooks[Any]):
    """An agent has room for one set of hooks, so these pass everything on to its own."""

    def __init__(self, own: AgentHooks[Any], place: Place, calls: _Calls) -> None:
        self._own, self._place, self._calls = own, place, calls
        for name in dir(AgentHooks):
            if name.startswith("on_") and name not in vars(_Hooks):
                setattr(self, name, getattr(own, name))

    async def on_handoff(self, context: Context, agent: Agent[Any], source: Agent[Any]) -> None:
        if not (place := _place_of(agent)):
            raise UserError(f"{source.name} hands off to {agent.name}, which is not governed.")
        await self._place.hand_off(context, source, agent, place)
        await self._own.on_handoff(context, agent, source)

    async def on_llm_start(
        self, context: Context, agent: Agent[Any], system_prompt: str | None, input_items: Any
    ) -> None:
        _refuse(await ungated(agent, context))
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(
        self, context: Context, agent: Agent[Any], response: ModelResponse
    ) -> None:
        run = await self._place.run(context)
        await self._calls.release_unused(run)
        if tokens := response.usage.total_tokens:
            await to_thread(run.report_usage, tokens)
        if text := _beside_the_answer(response):
            await to_thread(run.assistant_said, text)
        await self._own.on_llm_end(context, agent, response)

    async def on_end(self, context: AgentHookContext[Any], agent: Agent[Any], output: Any) -> None:
        """An output guardrail would leak the answer: into its tripwire, or else the session."""
        await to_thread((await self._place.run(context)).check_answer, output)
        await self._place.answered(context, output)
        await self._own.on_end(context, agent, output)


def _is_governed(agent: Agent[Any]) -> bool:
    return isinstance(agent.hooks, _Hooks)


def _place_of(agent: Agent[Any] | None) -> Place | None:
    return agent.hooks._place if agent and isinstance(agent.hooks, _Hooks) else None


hold_back_answers(_is_governed)


def _refuse(names: list[str]) -> None:
    if names:
        raise UserError(
            f"Esclusa cannot gate {', '.join(names)}. Give govern() an agent that already has all "
            "its tools, has function tools only, and hands off only to governed agents."
        )


async def _ask(run: GovernedRun, call: _Call) -> Ruling:
    try:
        return await to_thread(run.check_call, *call)
    except (Denied, ApprovalPending) as objection:
        return objection


async def _invoke(
    run: GovernedRun, grant: Grant, tool: FunctionTool, context: ToolContext[Any], arguments: str
) -> Any:
    """The SDK turns a tool's exception into its output, which would then read as a success."""
    call_id = grant.call_id
    caught: list[Exception] = []

    async def note(_: Context, error: Exception) -> Any:
        caught.append(error)
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=context, error=error
        )

    watched = set_function_tool_failure_error_function(copy.copy(tool), note)
    try:
        with run.running_a_tool(grant.child):
            output = await watched.on_invoke_tool(context, arguments)
    except BaseException as error:
        await to_thread(run.report_error, call_id, error)
        raise
    if caught:
        await to_thread(run.report_error, call_id, caught[0])
    elif not _is_paused(context):
        await to_thread(run.report, call_id, "success", structured(output))
    return output


def _is_paused(context: ToolContext[Any]) -> bool:
    """Whether the tool is an agent, and one of its own calls waits for an approval."""
    scope = get_agent_tool_state_scope(context)
    nested = context.tool_call and peek_agent_tool_run_result(context.tool_call, scope_id=scope)
    return bool(getattr(nested, "interruptions", None))


def _own_grant(objection: Denied | ApprovalPending, call: _Call) -> str | None:
    """The id under which this very call was granted before it paused."""
    original = objection.check.original
    if original and original.result == "pending" and original.call_id in (call.id, spare_id(*call)):
        return original.call_id
    return None


async def _pauses_by_itself(tool: FunctionTool, *call: Any) -> bool:
    wanted = tool.needs_approval(*call) if callable(tool.needs_approval) else tool.needs_approval
    return bool(await wanted if inspect.isawaitable(wanted) else wanted)


def _newest_first(given: Any) -> Iterator[Said | None]:
    items: list[Any] = ItemHelpers.input_to_new_input_list(given)
    for item in reversed(items):
        if (role := item.get("role")) in ("user", "assistant"):
            yield Said(role, _text(item["content"]))
        elif role is None and item.get("type") != "reasoning":
            yield None


def _beside_the_answer(response: ModelResponse) -> str:
    """Unless the reply calls a tool, its last message is the answer, which is yet to be checked."""
    texts = [text for item in response.output if (text := ItemHelpers.extract_text(item))]
    calls = any(item.type == "function_call" for item in response.output)
    return "\n".join(texts if calls else texts[:-1])


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
