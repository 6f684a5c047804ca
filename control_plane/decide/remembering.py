"""The rules on messages and results. They come too late to deny, and may remember and flag."""

import json

from control_plane.decide import verdicts
from control_plane.decide.stops import blocks_at
from control_plane.decide.verdicts import Asking, Findings
from control_plane.domain import json_text
from control_plane.domain.conversation import Said
from control_plane.domain.decisions import Boundary, denial
from control_plane.domain.journal import Journal
from control_plane.domain.limits import Limits
from control_plane.domain.model import JsonObject
from control_plane.proposals.context import Context
from control_plane.proposals.run_input import Input, MessageInput, run_facts


def of_message(journal: Journal, context: Context, message: Said) -> Asking[Findings]:
    if not context.policy.names["message"]:
        return Findings()
    input = MessageInput(now=journal.now, run=run_facts(journal), message=message)
    return (yield from ask(journal, context, "message", input))


def ask(journal: Journal, context: Context, boundary: Boundary, input: Input) -> Asking[Findings]:
    board, policy = journal.switches, context.policy
    if blocked := blocks_at(board, policy, boundary):
        return Findings(blocked)
    found = yield from verdicts.ask(policy, policy.names[boundary], board, input.to_json())
    found.remembered = context.masker.value(found.remembered)
    if found.remembered and (problem := _no_room(journal, context.limits, found.remembered)):
        message = f"The run's facts would {problem}, so nothing was remembered. Start a new run."
        full = policy.weighed(denial("facts", "policy_error", message), *found.remembering)
        return Findings([*found.reasons, full])
    return found


def _no_room(journal: Journal, limits: Limits, remembered: JsonObject) -> str | None:
    """Nothing is ever evicted: a rule that counted on the lost fact would quietly change."""
    facts = journal.run.facts | remembered
    size = len(json.dumps(facts, ensure_ascii=False, separators=(",", ":")).encode())
    if size > limits.max_facts_bytes:
        return f"pass their limit of {limits.max_facts_bytes} bytes"
    if json_text.deeper_than(remembered, limits.max_depth + 1):
        return f"be nested more than {limits.max_depth} levels deep"
    return None
