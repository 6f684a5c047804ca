"""A recorded run, written as a scenario that expects what really happened."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from ruamel.yaml import YAML

from control_plane.detect.sensitive.privacy import find_sensitive
from control_plane.detect.sensitive.spans import MASK
from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.decisions import Check, Reason
from control_plane.domain.errors import Conflict
from control_plane.domain.memory_policy import MEMORY_PREFIX
from control_plane.domain.model import JsonObject
from control_plane.domain.state import Run, RunKey
from control_plane.domain.text import clip
from control_plane.domain.times import format_duration, to_second
from control_plane.policy.rehearsal.recorded import RecordedStep, Timed, moves_of, why_not_whole

_HEADER = """\
# Each `expect` is what was decided at the time. Change the one that was wrong, watch
# `esclusa policy test` fail, and then mend the policy. This file holds the run's real data.
"""
_LEFT_OUT = """\
# Left out: {} proposals whose rulings rested on a switch, another run, or masked text.
"""
_MADE_UP = """\
# What was kept out of memory was not recorded, so an example of the same type stands in for it.
"""
_EXAMPLES = {
    "[masked:card]": "4111 1111 1111 1111",
    "[masked:iban]": "GB82 WEST 1234 5698 7654 32",
    "[masked:us_ssn]": "123-45-6789",
    "[masked:email]": "someone@example.com",
    "[masked:phone]": "+1 202 555 0143",
}


def scenario_text(run: Run, events: Sequence[Event], family: Sequence[Run] = ()) -> str:
    """`events` may be those of its whole `family`, in the order of their commits."""
    started_at = run.delegation.root_started_at if run.delegation else run.started_at
    writer = _Writer(family or [run], started_at)
    steps = [move for key, recorded in moves_of(events) for move in writer.moves(key, recorded)]
    if not any("expect" in step for step in steps):
        raise Conflict(
            "A test of this run would check nothing: each of its rulings rested on a switch, "
            "another run or masked text, which a test cannot repeat."
            if writer.left_out
            else "A test of this run would check nothing, since it proposed nothing."
        )
    scenario = {"name": clip(f"run {run.run_id}", 200), "now": to_second(started_at)}
    text = io.StringIO()
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = False, 100
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump({"scenarios": [scenario | {"steps": steps}]}, text)
    notes = [_LEFT_OUT.format(writer.left_out) if writer.left_out else ""]
    notes += [_MADE_UP] if writer.has_examples else []
    return "".join([_HEADER, *notes, text.getvalue()])


class _Writer:
    def __init__(self, family: Sequence[Run], started_at: datetime) -> None:
        self.left_out = 0
        self.has_examples = False
        self._runs = {run.run_id: run for run in family}
        self._has_gaps = any(run.erased_at for run in family)
        self._clock = started_at.replace(microsecond=0)
        self._approvals: dict[str, tuple[str, str | None]] = {}
        self._allowed: dict[str, set[str | None]] = {}
        """The calls of each run that the scenario has started."""
        self._current: str | None = None

    def moves(self, key: RunKey, recorded: RecordedStep | Timed) -> Iterator[JsonObject]:
        run, has_sent = self._runs[key.run_id], self._current is not None
        if isinstance(recorded, RecordedStep):
            move = self._send(run, recorded)
        else:
            move = self._act(run, recorded)
        if move is None:
            return
        waited = timedelta(seconds=(recorded.at - self._clock) // timedelta(seconds=1))
        if waited > timedelta(0) and has_sent:
            self._clock += waited
            yield {"wait": format_duration(waited)}
        yield move

    def _send(self, run: Run, step: RecordedStep) -> JsonObject | None:
        named = run.delegated_by
        can_start = not named or (
            step.start and named.call_id in self._allowed.get(named.run_id, ())
        )
        if not (can_start or run.run_id in self._allowed):
            self.left_out += len(step.checks)
            return None
        allowed = self._allowed.setdefault(run.run_id, set())
        checks = [] if step.is_beyond_policy else map(_with_examples, step.checks)
        kept = list(filter(self._stands_alone, checks))
        self.has_examples |= any(
            each not in step.checks for each in kept if each.check.classification
        )
        self.left_out += len(step.checks) - len(kept)
        request = step.request(map(_with_its_trust, kept))
        results = [r for r in request.pop("toolResults", ()) if r["callId"] in allowed]
        request = ({"toolResults": results} if results else {}) | request
        allowed -= {c.check.call_id for c in step.checks if c.check.decision == "allow"}
        for checked in kept:
            self._note(checked.check, allowed)
        if not request:
            return None
        expect = _expected_of([checked.check for checked in kept], step.decided.reasons)
        return {"send": self._addressed(run, request), **({"expect": expect} if expect else {})}

    def _addressed(self, run: Run, request: JsonObject) -> JsonObject:
        """Less what the step before it, or its delegation, already says."""
        names = {"tenantId": run.tenant_id} if self._current is None else {}
        if self._current != run.run_id:
            names["runId"] = self._current = run.run_id
        inherited = ("userOrEvent", "parentRunId") if run.delegation else ()
        return names | {name: value for name, value in request.items() if name not in inherited}

    def _stands_alone(self, checked: e.ProposalChecked) -> bool:
        check = checked.check
        from_outside = (
            any(reason.switch or reason.code == "run_closed" for reason in check.reasons)
            or any(reason.policy in ("core.prompts", "core.memory") for reason in check.reasons)
            or any(over.per != "run" or self._has_gaps for over in checked.overruns or ())
            or (check.original and check.original.run_id not in self._allowed)
        )
        starts_a_run = check.decision == "allow" and checked.derived.delegates is not None
        return starts_a_run or not (from_outside or why_not_whole(checked))

    def _note(self, check: Check, allowed: set[str | None]) -> None:
        if check.decision == "allow":
            allowed.add(check.call_id)
        if check.decision == "escalate" and check.approval:
            self._approvals.setdefault(check.approval.id, (check.approval.role, check.call_id))

    def _act(self, run: Run, act: Timed) -> JsonObject | None:
        if (
            not isinstance(act.body, e.ApprovalDecided)
            or act.body.approval_id not in self._approvals
        ):
            return None
        role, call_id = self._approvals[act.body.approval_id]
        verb = "approve" if act.body.status == "approved" else "reject"
        named = {"runId": run.run_id} if run.run_id != self._current else {}
        return {verb: role} | named | ({"callId": call_id} if call_id else {})


def _with_its_trust(checked: e.ProposalChecked) -> e.ProposalChecked:
    """The store said how far a recalled memory was trusted. A scenario must say it itself."""
    check, metadata = checked.check, checked.proposal.get("metadata", {})
    is_recall = check.boundary == "retrieval" and check.subject.startswith(MEMORY_PREFIX)
    if not is_recall or bool(checked.derived.trusted) == metadata.get("trusted", False):
        return checked
    stated = {"metadata": metadata | {"trusted": bool(checked.derived.trusted)}}
    return checked.model_copy(update={"proposal": checked.proposal | stated})


def _with_examples(checked: e.ProposalChecked) -> e.ProposalChecked:
    """The shipped rule on memory reads only the type of what it finds, so any of it will do."""
    if {reason.policy for reason in checked.check.objections} != {"memory.classification"}:
        return checked
    content = MASK.sub(lambda mask: _EXAMPLES.get(mask[0], mask[0]), checked.proposal["content"])
    found = checked.check.classification
    types = [finding.type for finding in found.findings] if found else []
    if checked.check.decision != "deny" or [span.type for span in find_sensitive(content)] != types:
        return checked
    return checked.model_copy(update={"proposal": checked.proposal | {"content": content}})


def _expected_of(checks: Sequence[Check], own_reasons: Sequence[Reason]) -> JsonObject:
    each = [_expected(check) for check in checks]
    expected = each[0] if len(each) == 1 else {"checks": each} if each else {}
    if own_reasons:  # at the top, `flags` covers the step as well as its checks
        expected |= _flags([*own_reasons, *(r for check in checks for r in check.reasons)])
    return expected


def _expected(check: Check) -> JsonObject:
    codes = sorted({reason.code for reason in check.objections})
    expected = {"decision": check.decision, **({"codes": codes} if codes else {})}
    return expected | _flags(check.reasons)


def _flags(reasons: Sequence[Reason]) -> JsonObject:
    """Only if one is of an observed policy, which a test would otherwise enforce."""
    flags = [reason for reason in reasons if reason.effect == "flag"]
    is_observed = any(flag.would_be for flag in flags)
    return {"flags": sorted({flag.code for flag in flags})} if is_observed else {}
