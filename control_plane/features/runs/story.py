"""A run's timeline, printed in a terminal."""

from collections.abc import Iterable, Sequence

from control_plane.domain.decisions import Reason
from control_plane.domain.delegation import chain_in_words
from control_plane.domain.text import clip
from control_plane.domain.trace import ReferenceRunTrace, TracedStep
from control_plane.domain.words import compact, short_version, switch_in_words, when
from control_plane.features.runs.timeline import Proposal, descendants, timeline_of
from control_plane.terminal.screen import bold, dim, entry, fields, say, state

_OUTPUT_SHOWN = 300


def print_timeline(trace: ReferenceRunTrace) -> None:
    _opening(trace)
    for moment in timeline_of(trace):
        say()
        if moment.step:
            _step(moment.step, moment.proposals, erased=trace.erased_at is not None)
        if verdict := moment.verdict:
            say(bold("Approval"), dim(f"  {when(moment.at)}  {verdict.approval_id}"))
            entry(state(verdict.decision), verdict.reasons[0].message, indent=2)
    say()
    print_outcome(trace)


def print_outcome(trace: ReferenceRunTrace) -> None:
    _predictions(trace)
    _grades(trace)
    _ending(trace)


def print_ruling(decision: str, proposal: str, reasons: Iterable[Reason]) -> None:
    entry(state(decision), proposal, indent=2)
    for reason in reasons:
        _detail(in_words(reason))
        _switch_behind(reason)
        if reason.hint:
            _detail(reason.hint)


def in_words(reason: Reason) -> str:
    flag = f"would {reason.would_be}" if reason.would_be else "a flag"
    code = f"{reason.code}, {flag}" if reason.effect == "flag" else reason.code
    return f"{reason.policy} ({code}): {reason.message}"


def _opening(trace: ReferenceRunTrace) -> None:
    roles = f", with the roles {', '.join(trace.roles)}" if trace.roles else ""
    erased = f"{when(trace.erased_at)}. Its content is gone; the decisions remain."
    fields(
        {
            "Run": trace.run_id,
            "Erased": erased if trace.erased_at else None,
            "Goal": trace.goal,
            "Asked by": f"{trace.user_or_event} of {trace.tenant_id}{roles}",
            "Agent": f"{trace.agent}, on the route {trace.route}",
            "Model": trace.model,
            "Prompt": trace.prompt_version,
            "Above": chain_in_words(trace.delegators),
            "Parent": None if trace.delegators else trace.parent_run_id,
            "Policy": ", ".join(dict.fromkeys(step.policy_version for step in trace.steps)),
        }
    )


def _predictions(trace: ReferenceRunTrace) -> None:
    for made in trace.predictions:
        notes = [
            *([] if made.probability is None else [f"probability {made.probability:g}"]),
            *([f"due {when(made.due)}"] if made.due else []),
            made.status if made.outcome is None else f"proved {compact(made.outcome)}",
        ]
        said = f"{made.name}: {compact(made.statement)}"
        entry(bold("Predicted"), said, dim(f"  {', '.join(notes)}"))


def _grades(trace: ReferenceRunTrace) -> None:
    for grade in trace.grades:
        about = f" for {clip(grade.call_id)}" if grade.call_id else ""
        notes = [
            f"by {grade.grader} at {when(grade.at)}",
            *(["the agent's own"] if grade.own else []),
            *([] if grade.stands else ["does not stand"]),
        ]
        said = f"{grade.name}{about}: {compact(grade.value)}"
        entry(bold("Grade"), said, dim(f"  {', '.join(notes)}"))
        if grade.comment:
            entry("", compact(grade.comment))


def _ending(trace: ReferenceRunTrace) -> None:
    for nth, (depth, child) in enumerate(descendants(trace.children)):
        named = f"{'  ' * depth}{child.agent} ({child.run_id}): "
        entry(bold("" if nth else "Below"), named, state(child.final_status))
    totals = ", ".join(f"{name} {total}" for name, total in trace.counters.items())
    fields({"Totals": f"{totals}, with the runs below" if trace.children else totals})
    for way_back in (trace.rollback_path or "").splitlines():
        entry(bold("Rollback"), way_back)
    closed = " (closed)" if trace.closed else ""
    entry(bold("Status"), state(trace.final_status), f"{closed}: {trace.stop_reason}")


def _switch_behind(reason: Reason) -> None:
    if reason.switch:
        _detail(switch_in_words(reason.switch))


def _detail(text: str) -> None:
    entry("", dim(text), indent=2)


def _step(step: TracedStep, proposals: Sequence[Proposal], erased: bool) -> None:
    version = short_version(step.policy_version)
    say(bold(f"Step {step.step}".ljust(8)), dim(f"  {when(step.at)}  policy {version}"))
    for message in step.messages:
        entry(message.role, compact(message.content), indent=2)
    for reason in step.reasons:
        entry(state(reason.effect), in_words(reason), indent=2)
        _switch_behind(reason)
    for proposal in proposals:
        print_ruling(proposal.check.decision, proposal.words, proposal.check.reasons)
        for detail in _details(proposal, erased):
            _detail(detail)
    if not (step.messages or step.reasons or proposals):
        _detail("Nothing was proposed.")


def _details(proposal: Proposal, erased: bool) -> Iterable[str]:
    allowed = proposal.check.decision == "allow"
    if approval := proposal.approval:
        yield f"approval {approval.id}, asked of {approval.role}, is now {approval.status}"
    if original := proposal.call and proposal.call.original:
        yield f"repeats {clip(original.call_id)} of the run {original.run_id}"
    if child := proposal.child:
        yield f"delegated to {child.agent}, as the run {child.run_id}"
    if allowed and (call := proposal.call):
        output = "" if call.output is None else f" {clip(compact(call.output), _OUTPUT_SHOWN)}"
        yield f"result of {clip(call.call_id)}: {call.standing}{output}"
        if call.authority in ("write", "execute") and not erased:
            yield f"idempotency key: {call.idempotency_key or 'none'}"
    if write := proposal.memory:
        for name, value in (("key", write.key), ("data", write.data)):
            if value is not None:
                yield f"{name}: {clip(compact(value), _OUTPUT_SHOWN)}"
    if allowed and (kept := proposal.memory):
        yield f"kept as {kept.privacy}, for {kept.owner}, until {when(kept.expires_at)} ({kept.id})"
    for citation in proposal.answer.citations if proposal.answer else ():
        quote = f": {compact(citation['quote'])}" if "quote" in citation else ""
        yield f"cites {citation['source']}{quote}"
