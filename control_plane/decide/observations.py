"""What a step reports: results, usage and the user's messages. They are recorded first."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from control_plane.decide import verdicts
from control_plane.decide.ruling import storable_reason
from control_plane.decide.stops import blocks_at
from control_plane.domain import json_text, tripwires
from control_plane.domain.budgets import charges_for
from control_plane.domain.decisions import Reason, denial
from control_plane.domain.errors import Conflict
from control_plane.domain.events import MessagesReceived, ResultReported, UsageReported
from control_plane.domain.journal import Journal
from control_plane.domain.model import Json
from control_plane.domain.state import Call
from control_plane.domain.step import ResultStatus, ToolResult, Usage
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


def received(messages: Sequence[str], context: Context) -> MessagesReceived | None:
    if not (masked := [context.masker.text(message) for message in messages]):
        return None
    return MessagesReceived(messages=masked, sensitive=any(map(context.holds_sensitive, masked)))


def require_allowed_calls(journal: Journal, results: Sequence[Reported]) -> None:
    for index, result in enumerate(results):
        call = journal.call(result.call_id)
        if call is None or call.allowed_at is None:
            raise Conflict(
                f"toolResults[{index}].callId: no call {clip(result.call_id)} was allowed in this "
                "run, so it can have no result. Nothing in this request was recorded."
            )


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
        found = yield from _remember(journal, context, call, result)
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


def _remember(
    journal: Journal, context: Context, call: Call, result: Reported
) -> verdicts.Asking[verdicts.Findings]:
    board, policy = journal.switches, context.policy
    if blocked := blocks_at(board, policy, "result"):
        return verdicts.Findings(blocked)
    input = ResultInput(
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
    found = yield from verdicts.ask(policy, policy.names["result"], board, input.to_json())
    found.remembered = context.masker.value(found.remembered)
    if found.remembered and (problem := _no_room(journal, context, found)):
        message = f"The run's facts would {problem}, so nothing was remembered. Start a new run."
        full = policy.weighed(denial("facts", "policy_error", message), *found.remembering)
        return verdicts.Findings([*found.reasons, full])
    return found


def _no_room(journal: Journal, context: Context, found: verdicts.Findings) -> str | None:
    """Nothing is ever evicted: a rule that counted on the lost fact would quietly change."""
    limits = context.limits
    facts = journal.run.facts | found.remembered
    size = len(json.dumps(facts, ensure_ascii=False, separators=(",", ":")).encode())
    if size > limits.max_facts_bytes:
        return f"pass their limit of {limits.max_facts_bytes} bytes"
    if json_text.deeper_than(found.remembered, limits.max_depth + 1):
        return f"be nested more than {limits.max_depth} levels deep"
    return None
