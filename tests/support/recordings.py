"""A conversation, written in each format as its SDK would, and sent as a runtime would.

It is given as `{role, content, calls?: [{name, arguments, result}]}`. A result that starts with
"Error" has failed. Every message's calls have the same ids, as those of some providers do.
"""

import json


def _calls(message):
    return [(f"call_{nth}", call) for nth, call in enumerate(message.get("calls") or [])]


def chat_completions(message):
    calls = [
        {
            "id": id,
            "type": "function",
            "function": {"name": call["name"], "arguments": json.dumps(call["arguments"])},
        }
        for id, call in _calls(message)
    ]
    yield {"role": message["role"], "content": message["content"], "tool_calls": calls or None}
    for id, call in _calls(message):
        yield {"role": "tool", "tool_call_id": id, "content": call["result"]}


def responses(message):
    if text := message["content"]:
        part = {"type": "input_text" if message["role"] == "user" else "output_text", "text": text}
        yield {"type": "message", "role": message["role"], "content": [part]}
    for id, call in _calls(message):
        yield {"type": "reasoning", "id": "rs_1", "summary": []}
        sent = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        yield {"type": "function_call", "id": "fc_1", "call_id": id, **sent}
    for id, call in _calls(message):
        yield {"type": "function_call_output", "call_id": id, "output": call["result"]}


def anthropic(message):
    text = [{"type": "text", "text": message["content"]}] if message["content"] else []
    uses = [
        {"type": "tool_use", "id": id, "name": call["name"], "input": call["arguments"]}
        for id, call in _calls(message)
    ]
    yield {"role": message["role"], "content": text + uses}
    results = [
        {
            "type": "tool_result",
            "tool_use_id": id,
            "content": [{"type": "text", "text": call["result"]}],
            "is_error": call["result"].startswith("Error"),
        }
        for id, call in _calls(message)
    ]
    if results:
        yield {"role": "user", "content": results}


def opentelemetry(message):
    text = [{"type": "text", "content": message["content"]}] if message["content"] else []
    calls = [
        {"type": "tool_call", "id": id, "name": call["name"], "arguments": call["arguments"]}
        for id, call in _calls(message)
    ]
    yield {"role": message["role"], "parts": text + calls}
    for id, call in _calls(message):
        part = {"type": "tool_call_response", "id": id, "response": call["result"]}
        yield {"role": "tool", "parts": [part]}


FORMATS = [chat_completions, responses, anthropic, opentelemetry]


def written(form, messages):
    return [item for message in messages for item in form(message)]


def places(form, messages):
    """The `(messageIndex, callIndex)` of each check that `send` yields, in the written list."""
    start = 0
    for message, is_answer in _with_ends(messages):
        items = list(form(message))
        if is_answer:
            yield start, None
        if form is responses:
            calls = (n for n, item in enumerate(items) if item["type"] == "function_call")
            yield from ((start + n, 0) for n in calls)
        else:
            yield from ((start, nth) for nth in range(len(_calls(message))))
        start += len(items)


def send(run, messages):
    """Yields the check of each call and answer. What is stopped has no result, and is not said."""
    said = []
    for position, (message, is_answer) in enumerate(_with_ends(messages)):
        if is_answer:
            yield run.check(messages=said, finalAnswer={"text": message["content"]})
            said = []
        elif message["content"]:
            said.append({"role": message["role"], "content": message["content"]})
        if calls := [call for _, call in _calls(message)]:
            proposals = [
                {"callId": f"{position}.{nth}", "name": c["name"], "arguments": c["arguments"]}
                for nth, c in enumerate(calls)
            ]
            checks, said = run.step(messages=said, toolCalls=proposals)["checks"], []
            for check, call in zip(checks, calls, strict=True):
                if check["decision"] == "allow":
                    failed = call["result"].startswith("Error")
                    run.report(check, "failed" if failed else "success", call["result"])
                yield check


def _with_ends(messages):
    """Each message, and whether it is the assistant's last word before the user's turn."""
    for message, following in zip(messages, [*messages[1:], {"role": "user"}], strict=True):
        only_says = message["role"] == "assistant" and message["content"] and not _calls(message)
        yield message, bool(only_says) and following["role"] == "user"
