"""Each framework's own scripted model, playing one `Script`."""

from agents import Usage
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage

from tests.integrations.shop import TOKENS_A_TURN

_MOST_TURNS = 20


def for_langchain(script):
    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *_, **__):
            text, calls = script.next([message.text for message in messages])
            message = AIMessage(
                text,
                tool_calls=[{"id": i, "name": c.name, "args": c.arguments} for i, c in calls],
                usage_metadata={
                    "input_tokens": 0,
                    "output_tokens": 0,
                    "total_tokens": TOKENS_A_TURN,
                },
            )
            return ChatResult(generations=[ChatGeneration(message=message)])

    return Model(messages=iter(()))


def for_openai_agents(script):
    def respond(request):
        text, calls = script.next([item.get("output") for item in request.input])
        output = [function_call(*call, call_id=call_id) for call_id, call in calls]
        usage = Usage(requests=1, total_tokens=TOKENS_A_TURN)
        return ModelStep([assistant_message(text)] * bool(text or not calls) + output, usage)

    return ScriptedModel([ModelStep.respond(respond) for _ in range(_MOST_TURNS)])


def for_pydantic_ai(script):
    def respond(messages, _):
        text, calls = script.next([getattr(part, "content", "") for part in messages[-1].parts])
        parts = [ToolCallPart(*call, tool_call_id=call_id) for call_id, call in calls]
        usage = RequestUsage(output_tokens=TOKENS_A_TURN)
        return ModelResponse([TextPart(text)] * bool(text or not calls) + parts, usage=usage)

    async def stream(messages, _):
        yield script.next(messages)[0]

    return FunctionModel(respond, stream_function=stream)
