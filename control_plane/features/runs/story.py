"""A trace, told in the order in which it happened."""

import heapq
from collections import defaultdict
from collections.abc import Iterable

from control_plane.domain.decisions import Reason
from control_plane.domain.text import clip
from control_plane.domain.trace import PolicyCheck, ReferenceRunTrace, TracedStep
from control_plane.domain.words import compact, short_version, switch_in_words, when
from control_plane.terminal.screen import bold, dim, entry, fields, say, state

_OUTPUT_SHOWN = 300


def print_timeline(trace: ReferenceRunTrace) -> None:
    _opening(trace)
    _Timeline(trace).tell()
    say()
    _ending(trace)


def print_ruling(decision: str, proposal: str, reasons: Iterable[Reason]) -> None:
    entry(state(decision), proposal, indent=2)
    for reason in reasons:
        _detail(in_words(reason))
        _switch_behind(reason)


def in_words(reason: Reason) -> str:
    code = f"{reason.code}, a flag" if reason.effect == "flag" else reason.code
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
            "Parent": trace.parent_run_id,
            "Policy": ", ".join(dict.fromkeys(step.policy_version for step in trace.steps)),
        }
    )


def _ending(trace: ReferenceRunTrace) -> None:
    fields({"Totals": ", ".join(f"{name} {total}" for name, total in trace.counters.items())})
    for way_back in (trace.rollback_path or "").splitlines():
        entry(bold("Rollback"), way_back)
    closed = " (closed)" if trace.closed else ""
    entry(bold("Status"), state(trace.final_status), f"{closed}: {trace.stop_reason}")


def _switch_behind(reason: Reason) -> None:
    if reason.switch:
        _detail(switch_in_words(reason.switch))


def _detail(text: str) -> None:
    entry("", dim(text), indent=2)


class _Timeline:
    """The trace keeps a list for each kind of thing. This joins them up again."""

    def __init__(self, trace: ReferenceRunTrace) -> None:
        self._steps = trace.steps
        self._erased = trace.erased_at is not None
        self._approvals = {approval.id: approval for approval in trace.approvals}
        self._granted = {(c.step, c.call_id): c for c in trace.tool_calls if c.decision == "allow"}
        self._citations = {answer.step: answer.citations for answer in trace.answers}
        self._verdicts: list[PolicyCheck] = []
        self._checks: dict[int, list[tuple[PolicyCheck, str]]] = defaultdict(list)
        proposals = (decision.proposal for decision in trace.model_decisions)
        for check in trace.policy_checks:
            if check.boundary != "approval":
                self._checks[check.step].append((check, next(proposals)))
            elif check.decision != "escalate":
                self._verdicts.append(check)

    def tell(self) -> None:
        moments: Iterable[TracedStep | PolicyCheck]
        moments = heapq.merge(self._steps, self._verdicts, key=lambda moment: moment.at)
        for moment in moments:
            say()
            if isinstance(moment, TracedStep):
                self._step(moment)
            else:
                say(bold("Approval"), dim(f"  {when(moment.at)}  {moment.approval_id}"))
                entry(state(moment.decision), moment.reasons[0].message, indent=2)

    def _step(self, step: TracedStep) -> None:
        version = short_version(step.policy_version)
        say(bold(f"Step {step.step}".ljust(8)), dim(f"  {when(step.at)}  policy {version}"))
        for message in step.user_messages:
            entry("user", compact(message), indent=2)
        for reason in step.reasons:
            entry(state(reason.effect), in_words(reason), indent=2)
            _switch_behind(reason)
        for check, proposal in self._checks[step.step]:
            print_ruling(check.decision, proposal, check.reasons)
            for detail in self._details(check):
                _detail(detail)
        if not (step.user_messages or step.reasons or self._checks[step.step]):
            _detail("Nothing was proposed.")

    def _details(self, check: PolicyCheck) -> Iterable[str]:
        if approval := self._approvals.get(check.approval_id or ""):
            yield f"approval {approval.id}, asked of {approval.role}, is now {approval.status}"
        if check.decision == "allow" and (
            call := self._granted.get((check.step, check.call_id or ""))
        ):
            output = "" if call.output is None else f" {clip(compact(call.output), _OUTPUT_SHOWN)}"
            yield f"result of {call.call_id}: {call.result}{output}"
            if call.authority in ("write", "execute") and not self._erased:
                yield f"idempotency key: {call.idempotency_key or 'none'}"
        if check.decision == "allow" and (kept := check.classification):
            yield f"kept as {kept.privacy}, for {kept.owner}, until {when(kept.expires_at)}"
        if check.boundary == "final_answer":
            for citation in self._citations[check.step]:
                quote = f": {compact(citation['quote'])}" if "quote" in citation else ""
                yield f"cites {citation['source']}{quote}"
