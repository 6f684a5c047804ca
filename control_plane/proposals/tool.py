"""The tool checkpoint: may this call run?"""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from control_plane.detect import provenance
from control_plane.detect.schemas.argument_schema import TOO_SLOW
from control_plane.domain import duplicates
from control_plane.domain.budgets import Overrun
from control_plane.domain.decisions import Decision, Reason, denial
from control_plane.domain.delegation import Mandate, invalid
from control_plane.domain.events import Derived, ProposalChecked
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import Agent, Tool, TrustedFields
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.state import RunKey
from control_plane.domain.step import Step, ToolCall
from control_plane.domain.switches import Switch, Switchboard
from control_plane.domain.text import clip, some_of, suggest
from control_plane.domain.trace import TracedCall
from control_plane.domain.words import compact
from control_plane.proposals.arguments import BadArguments, amounts_spent, read_arguments
from control_plane.proposals.case import Case, Veto
from control_plane.proposals.confirmation import confirmation_facts
from control_plane.proposals.context import Context
from control_plane.proposals.footprint import Footprint, footprint
from control_plane.proposals.run_input import run_facts
from control_plane.proposals.tool_input import CallFacts, ToolInput, tool_facts

SCHEMA_POLICY = "tool.schema"


class ToolCase(Case):
    boundary = "tool"
    section = "toolCalls"
    trace_list = "tool_calls"
    rego_input = ToolInput
    call_id: str
    footprint = Footprint()

    def __init__(self, context: Context, call: ToolCall) -> None:
        super().__init__(context, call)
        self.subject = context.mask_name(call.name)
        self.call_id = context.mask_name(call.call_id or f"call_{context.new_id()[:16]}")
        self.idempotency_key = call.idempotency_key and context.mask_name(call.idempotency_key)
        self.arguments: JsonObject = {}
        self.unreadable: Reason | None = None
        self.bad_amount: Reason | None = None
        self.schema_errors: list[str] = []
        self.to_trace: JsonObject = {}
        self.to_confirm: JsonObject = {}
        self.mandate: Mandate | None = None

        sent: JsonObject | str
        try:
            sent = self.arguments = read_arguments(call.arguments, context.limits.max_depth)
        except BadArguments as error:
            self.unreadable = self._invalid(error)
            sent = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        mask = context.masker.known_value if sent is call.arguments else context.masker.value
        self.stored_arguments = mask(sent)
        self.use = context.manifest.tool_use(call.name, self.arguments)
        if (ignored := self.use and self.use.rules.ignore_arguments) and not self.unreadable:
            sent = {name: value for name, value in self.arguments.items() if name not in ignored}
        self.action = context.digest("tool", call.name, sent)
        if self.use and not self.unreadable:
            self._apply(self.use.rules, call)

    def _apply(self, tool: Tool, call: ToolCall) -> None:
        context = self.context
        self.description = tool.description
        if tool.approval:
            self.approval_time = tool.approval.expires_in
        schema = context.policy.schemas["tools", call.name, "inputSchema"]
        self.schema_errors = context.allowance.spend(
            lambda left: schema.errors(self.arguments, quote=context.masker.value, seconds=left)
        )
        self.ran_out_of_time = TOO_SLOW in self.schema_errors
        try:
            self.amounts = amounts_spent(tool, self.arguments)
        except BadArguments as error:
            self.bad_amount = self._invalid(error)
        try:
            self.footprint = footprint(tool, self.arguments)
        except BadArguments as error:
            self.unreadable = self._invalid(error)
        # Evidence is stored masked, so values are looked for in their masked form.
        stored = dict(zip(self.arguments, self.stored_arguments.values(), strict=True))
        names = stored if context.policy.reads_origins else tool.trusted_arguments
        self.to_trace = {name: stored[name] for name in names if name in stored}
        self.traces = bool(self.to_trace)
        if to := tool.delegates:
            agent = to.agent or self.arguments.get(to.agent_argument or "")
            if isinstance(agent, str) and agent in context.manifest.agents:
                self.mandate = Mandate(agent=agent, authority=tool.authority, tools=to.tools)
        if tool.confirm:
            self.confirms = True
            self.to_confirm = {n: stored[n] for n in tool.confirm.arguments if n in stored}
        if tool.has_effects and call.idempotency_key:
            self.claim = context.digest("keyed write", call.idempotency_key)
        elif tool.has_effects and not tool.repeatable:
            self.claim = context.digest("write", context.run.run_id, self.action)

    def _invalid(self, error: BadArguments) -> Reason:
        message = f"Correct the arguments of {clip(self.subject)} and call it again: {error}."
        return denial("arguments", "invalid_arguments", message)

    @cached_property
    def definition(self) -> str:  # type: ignore[override]
        return self.context.digest("definition", self.use and self.use.rules.to_json())

    def switches(self, board: Switchboard) -> list[Switch]:
        return board.stopping("tool", *(self.use.names if self.use else [self.subject]))

    def veto(self, journal: Journal) -> Veto:
        if self.use is None:
            return Veto([self._unknown(self.context.manifest.agents[journal.run.agent])])
        earlier = journal.call(self.call_id)
        content = (self.action, self.idempotency_key)
        resent = (
            earlier if earlier and (earlier.action, earlier.idempotency_key) == content else None
        )
        if earlier and earlier.is_open and not resent:
            return Veto([duplicates.id_conflict(earlier)])
        if self.unreadable:
            return Veto([self.unreadable])
        if beyond := next(
            filter(None, (link.forbids(self.use) for link in journal.run.above)), None
        ):
            return Veto([beyond])
        holder = self.claim and journal.ledger.claims.get((journal.key.tenant_id, self.claim))
        tool = self.use.rules
        original = duplicates.original(resent, holder or None) if tool.has_effects else None
        undone_by = () if self.idempotency_key else tool.undone_by or ()
        if original is None or duplicates.is_undone(original, journal.run, undone_by):
            return Veto()
        by_arguments = not (self.idempotency_key or resent)
        return Veto(
            [duplicates.repeat_of(original, self.action, by_arguments)], original.as_original
        )

    def _unknown(self, agent: Agent) -> Reason:
        granted = [name for name in self.context.manifest.tool_names if name in agent.tool_grants]
        hint = suggest(self.subject, granted) or f" This agent may call: {some_of(granted)}."
        message = f"There is no tool named {clip(self.subject)}.{hint}"
        return denial("manifest", "unknown_tool", message)

    def policies(self, enforced: Sequence[str]) -> Sequence[str]:
        """Other rules count on well-formed arguments, so a schema failure ends the check."""
        if self.schema_errors and SCHEMA_POLICY in enforced:
            return [SCHEMA_POLICY]
        return super().policies(enforced)

    def backstop(self, reasons: Sequence[Reason]) -> list[Reason]:
        if any((r.policy, r.effect) == (SCHEMA_POLICY, "deny") for r in reasons):
            return []
        found, policy = [], self.context.policy
        if self.bad_amount:  # any policy may count on the amount, so any enforced one keeps this
            found.append(policy.weighed(self.bad_amount, *policy.names["tool"]))
        if held := self.use and self.footprint.held(self.use.rules, reasons):
            found.append(policy.weighed(held, *policy.names["tool"]))
        if (to := self.use and self.use.rules.delegates) and not self.mandate:
            message = (
                f"{to.agent_argument} must name an agent: {some_of(self.context.manifest.agents)}."
            )
            found.append(invalid(message))
        name, tenant_id = self.use and self.use.rules.tenant_argument, self.context.run.tenant_id
        if name and self.arguments.get(name) != tenant_id:
            message = f"{name} must be this run's tenant. Set it to {tenant_id}."
            found.append(denial("tenant", "tenant_mismatch", message))
        return found

    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> ToolInput:
        assert self.use, "an unknown tool is vetoed before Rego is asked"
        call = CallFacts(
            id=self.call_id,
            name=self.subject,
            operation=self.use.operation,
            arguments=self.arguments,
            idempotency_key=self.idempotency_key,
        )
        granted = any(name in agent.tool_grants for name in self.use.names)
        return ToolInput(
            now=journal.now,
            run=run_facts(journal),
            call=call,
            tool=tool_facts(self.use.rules, granted),
            origins=self._origins(journal),
            schema_errors=self.schema_errors,
            overruns=overruns,
            shell=self.footprint.shell,
            paths=self.footprint.paths,
            cwd=self.footprint.cwd,
            confirmation=confirmation_facts(journal, self.action, self.to_confirm)
            if self.confirms
            else None,
        )

    def _origins(self, journal: Journal) -> dict[str, provenance.Origin]:
        if not self.to_trace:
            return {}
        above = (RunKey(journal.key.tenant_id, link.run_id) for link in journal.run.above)
        tracer = provenance.Tracer.of_all(
            [self._tracer(journal, key) for key in (*above, journal.key)]
        )
        board = journal.switches
        return {
            name: tracer.origin(value, lambda source: not board.stopping("source", source))
            for name, value in self.to_trace.items()
        }

    def _tracer(self, journal: Journal, run: RunKey) -> provenance.Tracer:
        ledger = journal.ledger
        evidence = (item for key, item in ledger.evidence.items() if key[:2] == run)
        tracer: provenance.Tracer = ledger.tracers.get(run) or provenance.Tracer()
        tracer = ledger.tracers[run] = tracer.extended(evidence, self.context.limits.max_depth)
        return tracer

    def stored(self, decision: Decision) -> JsonObject:
        keyed = {"idempotencyKey": self.idempotency_key} if self.idempotency_key else {}
        call = {"callId": self.call_id, "name": self.subject, "arguments": self.stored_arguments}
        return call | keyed

    def derived(self, journal: Journal) -> Derived:
        if self.use is None:
            return Derived(action=self.action, authority="execute")
        tool = self.use.rules
        return Derived(
            action=self.action,
            claim=self.claim,
            authority=tool.authority,
            rollback=tool.rollback,
            trusted=tool.output == "trusted",
            trusted_fields=tool.output.trusted if isinstance(tool.output, TrustedFields) else None,
            delegates=self.mandate,
            confirms=self.confirms or None,
            undoes=not self.context.manifest.undoing_tools.isdisjoint(self.use.names) or None,
        )

    def check_fields(self, journal: Journal, decision: Decision) -> dict[str, Any]:
        return {
            "call_id": self.call_id,
            "operation": self.use and self.use.operation,
            "delegates_to": self.mandate and self.mandate.agent,
        }

    @staticmethod
    def sent_in(step: Step) -> Sequence[ToolCall]:
        return step.tool_calls

    @staticmethod
    def free_text(proposal: ToolCall) -> Json:
        return proposal.arguments

    @staticmethod
    def in_words(checked: ProposalChecked) -> str:
        sent = checked.proposal["arguments"]
        return f"call {checked.check.subject} {sent if isinstance(sent, str) else compact(sent)}"

    @staticmethod
    def traced(checked: ProposalChecked) -> TracedCall:
        check, derived = checked.check, checked.derived
        return TracedCall(
            **checked.proposal,
            step=checked.step,
            operation=check.operation,
            authority=derived.authority or "execute",
            decision=check.decision,
            result="denied" if check.decision == "deny" else "pending",
            original=check.original,
            rollback=derived.rollback if check.decision == "allow" else None,
        )

    @staticmethod
    def erased(checked: ProposalChecked) -> JsonObject:
        return {"callId": checked.check.call_id, "name": checked.check.subject, "arguments": {}}
