"""A stand-in for a model. It reads only the conversation, so it too can restart at any point."""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

CALLS = [
    {"id": "c1", "name": "get_order", "args": {"order_id": "A-1"}},
    {"id": "c2", "name": "issue_refund", "args": {"order_id": "A-1", "amount": 250}},
]


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        turn = sum(isinstance(message, AIMessage) for message in messages)
        if turn < len(CALLS):
            reply = AIMessage("", tool_calls=[CALLS[turn]])
        else:
            reply = AIMessage(messages[-1].text)
        return ChatResult(generations=[ChatGeneration(message=reply)])
