"""A trace as an incident report in Markdown.

Whatever a caller, a model or a policy wrote goes through `code`. There are lists and no tables,
since renderers disagree about a `|` inside a cell's code span.
"""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from control_plane.domain.decisions import Reason, would_stop
from control_plane.domain.delegation import chain_in_words
from control_plane.domain.text import clip
from control_plane.domain.trace import IN_A_RUN_BELOW, ReferenceRunTrace, TracedCall
from control_plane.domain.words import (
    compact,
    counted,
    effect_in_words,
    short_version,
    switch_in_words,
    when,
)
from control_plane.features.runs.timeline import descendants, timeline_of
from control_plane.terminal.markdown import code

_OUTPUT_SHOWN = 1000
_SUMMED_UP = 5


def incident_report(trace: ReferenceRunTrace) -> str:
    sections = {
        "Who asked": _who_asked,
        "What entered the context": _context,
        "What the model proposed": _proposals,
        "Which policies ruled": _rulings,
        "What ran": _effects,
        **({"Who it delegated to": _delegations} if trace.children else {}),
        "Why it stopped": _ending,
        **({"How it was graded": _grades} if trace.grades or trace.predictions else {}),
        "How to undo it": _undoing,
        "How to disable it": _disabling,
    }
    blocks = [f"# Incident report: run {code(trace.run_id)}", *_opening(trace)]
    for title, lines in sections.items():
        blocks += [f"## {title}", "\n".join(lines(trace)) or "Nothing."]
    return "\n\n".join(blocks) + "\n"


def _opening(trace: ReferenceRunTrace) -> Iterator[str]:
    goal = f", with the goal {code(clip(trace.goal, 200))}" if trace.goal else ""
    yield (
        f"**Summary.** The agent {code(trace.agent)} acted for {code(trace.user_or_event)} of "
        f"{code(trace.tenant_id)}{goal}, from {when(trace.started_at)} to {when(trace.updated_at)}."
    )
    yield "\n".join(_summary(trace))
    if trace.erased_at:
        yield f"**Its content was erased at {when(trace.erased_at)}.** The decisions remain."


def _summary(trace: ReferenceRunTrace) -> Iterator[str]:
    checks = [check for check in trace.policy_checks if check.boundary != "approval"]
    made = Counter(check.decision for check in checks)
    yield f"- Status: **{trace.final_status}**, {code(clip(trace.stop_reason, 300))}"
    yield (
        f"- {counted(len(checks), 'proposal')} in {counted(len(trace.steps), 'step')}: "
        f"{made['allow']:,} allowed, {made['deny']:,} denied, {made['escalate']:,} escalated"
    )
    writes = [
        f"{code(clip(call.name))}{'' if call.result == 'success' else ' (result not known)'}"
        for call in _writes(trace)
    ]
    yield f"- Writes: {_some(writes) or 'none'}"
    if below := [f"{code(c.run_id)} ({c.final_status})" for _, c in descendants(trace.children)]:
        yield f"- Runs below it, each with a report of its own: {_some(below)}"
    for label, pick in (("Stopped", _objections), ("Observed, not enforced", would_stop)):
        found = [
            f"{code(clip(check.subject))} in step {check.step} ({_codes(reasons)})"
            for check in checks
            if (reasons := pick(check.reasons))
        ]
        if found:
            yield f"- {label}: {_some(found)}"


def _objections(reasons: Iterable[Reason]) -> list[Reason]:
    return [reason for reason in reasons if reason.effect != "flag"]


def _codes(reasons: Iterable[Reason]) -> str:
    return ", ".join(dict.fromkeys(code(reason.code) for reason in reasons))


def _some(items: list[str]) -> str:
    more = len(items) - _SUMMED_UP
    return "; ".join(items[:_SUMMED_UP]) + (f"; and {more:,} more" if more > 0 else "")


def _who_asked(trace: ReferenceRunTrace) -> Iterator[str]:
    facts = {
        "User or event": trace.user_or_event,
        "Tenant": trace.tenant_id,
        "Roles": ", ".join(trace.roles),
        "Goal": trace.goal,
        "Agent": trace.agent,
        "Route": trace.route,
        "Model": trace.model,
        "Prompt": trace.prompt_version,
        "Delegated by": chain_in_words(trace.delegators),
        "Parent run": None if trace.delegators else trace.parent_run_id,
        "API key": ", ".join(dict.fromkeys(step.key_id for step in trace.steps)),
    }
    return (f"- {label}: {code(value)}" for label, value in facts.items() if value)


def _context(trace: ReferenceRunTrace) -> Iterator[str]:
    for step in trace.steps:
        for message in step.messages:
            yield f"- Step {step.step}: the {message.role}'s message {code(message.content)}"
    for entry in trace.context:
        fate = "was let in" if entry.access_decision == "allow" else "was **kept out**"
        cite = ", must be cited" if entry.citation_required else ""
        source = f"the source {code(entry.source)}"
        yield f"- Step {entry.step}: {source} {fate} (freshness {entry.freshness}{cite})"
    for call in trace.tool_calls:
        if call.output is not None:
            output = clip(compact(call.output), _OUTPUT_SHOWN)
            yield f"- Step {call.step}: {_named(call)} returned {code(output)}"


def _proposals(trace: ReferenceRunTrace) -> Iterator[str]:
    for made in trace.model_decisions:
        fate = "accepted" if made.accepted else "**not accepted**"
        yield f"- Step {made.step}: {code(made.proposal)}, {fate} ({made.accepted_by})"


def _rulings(trace: ReferenceRunTrace) -> Iterator[str]:
    for moment in timeline_of(trace):
        if verdict := moment.verdict:
            said = f"at {when(verdict.at)}: {code(verdict.reasons[0].message)}"
            yield f"  - **{verdict.decision}** {code(verdict.subject)} by a person, {said}"
        if (step := moment.step) and (step.reasons or moment.proposals):
            version = code(short_version(step.policy_version))
            yield f"- Step {step.step}, at {when(step.at)}, under the policy version {version}"
            yield from _reasons(step.reasons, "  ")
        for check in (proposal.check for proposal in moment.proposals):
            call = f" ({code(check.call_id)})" if check.call_id else ""
            quiet = "" if check.reasons else ": no policy objected"
            yield f"  - **{check.decision}** {check.boundary} {code(check.subject)}{call}{quiet}"
            yield from _reasons(check.reasons, "    ")


def _reasons(reasons: Iterable[Reason], indent: str) -> Iterator[str]:
    for reason in reasons:
        rule = f"{effect_in_words(reason)} by {code(reason.policy)} ({code(reason.code)})"
        yield f"{indent}- {rule}: {code(reason.message)}"
        if reason.switch:
            yield f"{indent}  - {code(switch_in_words(reason.switch))}"


def _effects(trace: ReferenceRunTrace) -> Iterator[str]:
    for call in trace.tool_calls:
        if call.decision == "allow":
            yield from _call(call, erased=trace.erased_at is not None)
    for write in trace.memory_writes:
        if write.decision == "allow":
            kept = f"as {write.privacy}, for {code(write.owner)}, until {when(write.expires_at)}"
            yield f"- Step {write.step}: remembered {code(write.content)} {kept}"
            for name, value in (("Key", write.key), ("Data", write.data)):
                if value is not None:
                    yield f"  - {name}: {code(compact(value))}"
    for answer in trace.answers:
        if answer.decision == "allow":
            yield f"- Step {answer.step}: answered {code(answer.text)}"
            yield from (f"  - Cites {code(compact(citation))}" for citation in answer.citations)


def _call(call: TracedCall, erased: bool) -> Iterator[str]:
    result = "not known, so it may have run" if call.result == "pending" else call.result
    yield f"- Step {call.step}: {_named(call)}, authority {call.authority}"
    yield f"  - Arguments: {code(compact(call.arguments))}"
    if call.authority in ("write", "execute") and not erased:
        key = call.idempotency_key
        yield f"  - Idempotency key: {code(key) if key else '**none**'}"
    yield f"  - Result: {result}"


def _named(call: TracedCall) -> str:
    return f"{code(call.name)} ({code(call.call_id)})"


def _delegations(trace: ReferenceRunTrace) -> Iterator[str]:
    for depth, child in descendants(trace.children):
        run = f"the run {code(child.run_id)}, from the call {code(child.call_id)}"
        yield f"{'  ' * depth}- {code(child.agent)}, as {run}: **{child.final_status}**"


def _ending(trace: ReferenceRunTrace) -> Iterator[str]:
    yield f"- Status: **{trace.final_status}**{' (closed)' if trace.closed else ''}"
    yield f"- Reason: {code(trace.stop_reason)}"
    for held in trace.approvals:
        yield f"- Approval {code(held.id)}, asked of {code(held.role)}: {held.status}"
    if totals := ", ".join(f"{code(name)} {total}" for name, total in trace.counters.items()):
        yield f"- Totals{', with the runs below it' if trace.children else ''}: {totals}"


def _grades(trace: ReferenceRunTrace) -> Iterator[str]:
    for made in trace.predictions:
        odds = "" if made.probability is None else f", with probability {made.probability:g}"
        fate = made.status if made.outcome is None else f"proved {compact(made.outcome)}"
        yield f"- Predicted {code(made.name)}: {code(made.statement)}{odds}: **{fate}**"
    for grade in trace.grades:
        about = f" of the call {code(grade.call_id)} in step {grade.step}" if grade.call_id else ""
        by = f"by {code(grade.grader)}{', the agent itself,' if grade.own else ''}"
        value = f"**{compact(grade.value)}**" if grade.stands else compact(grade.value)
        fate = "" if grade.stands else ". It does not stand"
        yield f"- {code(grade.name)}{about}: {value}, {by} at {when(grade.at)}{fate}"
        if grade.comment:
            yield f"  - {code(grade.comment)}"


def _undoing(trace: ReferenceRunTrace) -> Iterator[str]:
    for call in _writes(trace):
        way_back = code(call.rollback) if call.rollback else "The manifest gives no way to undo it."
        yield f"- {_named(call)}: {way_back}"
    ways_back = (trace.rollback_path or "").splitlines()
    yield from (f"- {code(line)}" for line in ways_back if line.startswith(IN_A_RUN_BELOW))
    for write in trace.memory_writes:
        if write.decision == "allow":
            erase = _command("erase", "memory", write.id)
            yield f"- The memory write of step {write.step}: {erase}, and delete the runtime's copy"


def _disabling(trace: ReferenceRunTrace) -> Iterator[str]:
    tools = dict.fromkeys(("tool", call.name) for call in _writes(trace))
    for kind, name in [*tools, ("run", trace.run_id), ("agent", trace.agent)]:
        yield f"- The {kind}: {_command('switch', 'stop', kind, name, '--tenant', trace.tenant_id)}"
    for root in (trace.delegators or ())[:1]:
        stop = _command("switch", "stop", "run", root.run_id, "--tenant", trace.tenant_id)
        yield f"- Its root, and so the whole family: {stop}"


def _writes(trace: ReferenceRunTrace) -> Iterator[TracedCall]:
    """Those that may have taken effect."""
    allowed = (c for c in trace.tool_calls if c.decision == "allow" and c.result != "failed")
    return (call for call in allowed if call.authority in ("write", "execute"))


def _command(*words: str) -> str:
    return code(shlex.join(["esclusa", *words, "--reason", "REASON"]))
