"""What a step reports: messages, results, usage and predictions. They are recorded first."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from control_plane.decide import remembering, verdicts
from control_plane.decide.ruling import storable_reason
from control_plane.domain import json_text, tripwires
from control_plane.domain.budgets import charges_for
from control_plane.domain.decisions import Reason
from control_plane.domain.errors import Conflict
from control_plane.domain.events import (
    MessagesReceived,
    PredictionMade,
    ResultReported,
    UsageReported,
)
from control_plane.domain.journal import Journal
from control_plane.domain.model import Json
from control_plane.domain.state import Call
from control_plane.domain.step import Message, Prediction, ResultStatus, ToolResult, Usage
from control_plane.domain.text import clip
from control_plane.proposals.context import Context
from control_plane.proposals.run_input import run_facts
from control_plane.proposals.tool_input import CallFacts, ResultFacts, ResultInput


@dataclass(frozen=True)
class Reported:
    """A result, masked and classified."""

    call_id: str
    status: ResultStatus
    output: Json
    sensitive: bool
    failure: str | None

    @classmethod
    def of(cls, result: ToolResult, context: Context) -> Self:
        output = context.masker.known_value(result.output)
        text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        call_id, sensitive = context.mask_name(result.call_id), context.holds_sensitive(text)
        failure = context.digest("failure", output)[:16] if result.status == "failed" else None
        return cls(call_id, result.status, output, sensitive, failure)


def received(said: Sequence[Message], context: Context) -> list[MessagesReceived]:
    """In one event, unless rules are asked about each message."""
    each = [[message] for message in said] if context.policy.names["message"] else [said]
    return [_received(messages, context) for messages in each if messages]


def _received(messages: Sequence[Message], context: Context) -> MessagesReceived:
    masked = [context.masker.known_value(message.content) for message in messages]
    roles = [message.role for message in messages]
    return MessagesReceived(
        messages=masked,
        roles=roles if "assistant" in roles else None,
        sensitive=any(map(context.holds_sensitive, masked)),
    )


def record_messages(
    journal: Journal, context: Context, messages: MessagesReceived
) -> verdicts.Asking[list[Reason]]:
    """The rules see the run as the message leaves it. What they say is returned."""
    found = verdicts.Findings()
    if context.policy.names["message"]:
        [message], heard = messages.said, journal.rehearsal()
        heard.record(messages)
        found = yield from remembering.of_message(heard, context, message)
    journal.record(messages.model_copy(update={"remembered": found.remembered or None}))
    return [storable_reason(reason, context.masker) for reason in found.reasons]


def require_allowed_calls(journal: Journal, results: Sequence[Reported]) -> None:
    for index, result in enumerate(results):
        call = journal.call(result.call_id)
        if call is None or call.allowed_at is None:
            raise Conflict(
                f"toolResults[{index}].callId: no call {clip(result.call_id)} was allowed in this "
                "run, so it can have no result. Nothing in this request was recorded."
            )


def masked_prediction(sent: Prediction, context: Context) -> PredictionMade:
    name, statement = context.mask_name(sent.name), context.masker.text(sent.statement)
    return PredictionMade(
        name=name, statement=statement, probability=sent.probability, due=sent.due
    )


def new_predictions(journal: Journal, sent: Sequence[PredictionMade]) -> list[PredictionMade]:
    """One that is sent again, the same in every field, is no change."""
    known, new = journal.ledger.predictions, dict[str, PredictionMade]()
    for index, prediction in enumerate(sent):
        name = prediction.name
        earlier = known.get((*journal.key, name), new.get(name, prediction))
        if earlier is None or earlier.as_sent != prediction.as_sent:
            why = "was predicted otherwise, which stands" if earlier else "has already been graded"
            raise Conflict(
                f"predictions[{index}].name: {clip(name)} {why}. Give a new prediction a new name. "
                "Nothing in this request was recorded."
            )
        if (*journal.key, name) not in known:
            new[name] = prediction
    return list(new.values())


def record_prediction(journal: Journal, prediction: PredictionMade) -> None:
    setting = journal.run.setting
    under = {"model": setting.model, "prompt_version": setting.prompt_version}
    journal.record(prediction.model_copy(update=under))


def record_usage(journal: Journal, context: Context, usage: Usage) -> None:
    amounts = {"tokens": Decimal(usage.tokens), "costUsd": usage.cost_usd}
    charges = charges_for(amounts, context.manifest.budgets, journal.now)
    journal.record(UsageReported(tokens=usage.tokens, cost_usd=usage.cost_usd, charges=charges))


def record_result(
    journal: Journal, context: Context, result: Reported
) -> verdicts.Asking[list[Reason]]:
    """The result is recorded whatever its rules say. What they say is returned."""
    call = journal.ledger.calls[(*journal.key, result.call_id)]
    found, is_taken = verdicts.Findings(), not call.is_settled
    if not is_taken:
        found.reasons.append(_ignored(call, "already has a final result, which stands"))
    elif context.policy.names["result"]:
        input = _result_input(journal, context, call, result)
        found = yield from remembering.ask(journal, context, "result", input)
    if is_doubted := is_taken and call.doubts(result.failure):
        doubt = (
            "failed just as the call before it did, so it is not yet taken to have had no effect"
        )
        found.reasons.append(_ignored(call, doubt))
    journal.record(
        ResultReported(
            call_id=call.call_id,
            tool=call.name,
            status=result.status,
            allowed_at=call.allowed_at or journal.now,
            output=result.output,
            sensitive=result.sensitive,
            remembered=found.remembered,
            ignored=not is_taken,
            failure=result.failure,
            doubted=is_doubted or None,
        )
    )
    if is_taken:
        tripwires.note_result(journal, context.manifest.tripwires, call, result.status)
    return [storable_reason(reason, context.masker) for reason in found.reasons]


def _ignored(call: Call, why: str) -> Reason:
    message = f"{clip(call.call_id)} {why}. Give each call a callId of its own."
    return Reason(policy="core.results", code="result_ignored", effect="flag", message=message)


def _result_input(journal: Journal, context: Context, call: Call, result: Reported) -> ResultInput:
    return ResultInput(
        now=journal.now,
        run=run_facts(journal),
        call=CallFacts(
            id=call.call_id,
            name=call.name,
            operation=call.operation,
            arguments=call.arguments,
            idempotency_key=call.idempotency_key,
        ),
        result=ResultFacts(
            status=result.status,
            output=json_text.opened(result.output, context.limits.max_depth),
            trusted=call.trusted,
        ),
    )
