"""The retrieval checkpoint: may this source enter the context?"""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from control_plane.domain.budgets import Overrun
from control_plane.domain.decisions import Decision, Freshness, Reason, denial
from control_plane.domain.events import Derived, ProposalChecked
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import Agent, Source
from control_plane.domain.model import Json, JsonObject, Maybe, Record
from control_plane.domain.step import OUTPUT_PREFIX, USER_SOURCE, Retrieval, Step
from control_plane.domain.switches import Switch, Switchboard
from control_plane.domain.text import ERASED, clip, some_of
from control_plane.domain.times import format_duration
from control_plane.domain.trace import ContextEntry
from control_plane.proposals.case import Case, Veto
from control_plane.proposals.context import Context
from control_plane.proposals.run_input import Input, run_facts


class SourceFacts(Record):
    name: str
    tenant_id: Maybe[str] = None
    updated_at: Maybe[datetime] = None
    content: Maybe[str] = None
    metadata: JsonObject
    """What was sent with it, or stored with its document."""
    granted: bool
    """The agent's `sources` cover it."""
    shared: bool
    roles: list[str]
    """The run needs one of these. Empty: any run."""
    max_age: Maybe[str] = None
    freshness: Freshness
    trusted: bool


class RetrievalInput(Input):
    source: SourceFacts
    overruns: list[Overrun]


class RetrievalCase(Case):
    boundary = "retrieval"
    section = "retrieval"
    trace_list = "context"
    rego_input = RetrievalInput

    def __init__(self, context: Context, retrieval: Retrieval) -> None:
        super().__init__(context, retrieval)
        self.retrieval = retrieval
        self.subject = context.mask_name(retrieval.source)
        self.owner = retrieval.tenant_id and context.mask_name(retrieval.tenant_id)
        self.content = retrieval.content and context.masker.text(retrieval.content)
        self.sensitive = context.holds_sensitive(self.content or "")
        more = [retrieval.metadata] if retrieval.metadata else []
        self.action = context.digest("retrieval", retrieval.source, retrieval.content, *more)
        self.amounts = {"retrievals": Decimal(1)}
        # These names stand for the user and for tools' outputs, so no document may pose as them.
        reserved = self.subject == USER_SOURCE or self.subject.startswith(OUTPUT_PREFIX)
        declared = None if reserved else context.manifest.source(retrieval.source)
        self.is_declared = declared is not None
        self.source = declared or Source()
        self.metadata = retrieval.metadata and context.masker.value(retrieval.metadata)
        self.recalls = context.manifest.memory.id_in(self.subject)
        if self.recalls is not None:
            self.owner = self.owner or context.run.tenant_id  # the store will show whose it is
        self._as_recorded: ProposalChecked | None = None

    def recall(self, checked: ProposalChecked) -> None:
        self._as_recorded = checked

    def switches(self, board: Switchboard) -> list[Switch]:
        return board.stopping("source", self.subject)

    def veto(self, journal: Journal) -> Veto:
        name, run, roles = clip(self.subject), journal.run, self.retrieval.roles
        if not self.is_declared:
            granted = some_of(self.context.manifest.agents[run.agent].sources)
            message = f"{name} is not a known source. This agent may read: {granted}."
            return Veto([denial("manifest", "unknown_source", message)])
        if roles and not any(role in roles for role in run.setting.roles):
            message = f"{name} needs one of the roles {some_of(roles)}. Use another source."
            return Veto([denial("documents", "not_permitted", message)])
        if self.recalls is not None and self._is_gone(journal):
            message = f"{name} is not a current memory of this run's user. Do not use it."
            return Veto([denial("memory", "not_permitted", message)])
        return Veto()

    def _is_gone(self, journal: Journal) -> bool:
        """A rehearsal has no store to ask, and goes by the record if there is one."""
        if self.recalls not in journal.ledger.memories:
            recorded = self._as_recorded.check.reasons if self._as_recorded else []
            return any(reason.policy == "core.memory" for reason in recorded)
        kept = journal.ledger.memories[self.recalls]
        return not (
            kept and kept.owner_digest == journal.run.user_digest and kept.expires_at > journal.now
        )

    def _is_trusted(self, journal: Journal) -> bool:
        if self.recalls is None:
            return self.source.content == "trusted"
        if self.recalls in journal.ledger.memories:
            kept = journal.ledger.memories[self.recalls]
            return bool(kept and kept.trusted and self.content in (None, kept.content))
        if self._as_recorded:
            return bool(self._as_recorded.derived.trusted)
        # A scenario has neither a store nor a record, so it states this as a search does.
        return (self.retrieval.metadata or {}).get("trusted") is True

    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> RetrievalInput:
        source = SourceFacts(
            name=self.subject,
            tenant_id=self.owner,
            updated_at=self.retrieval.updated_at,
            content=self.retrieval.content,
            metadata=self.retrieval.metadata or {},
            granted=self.retrieval.source in agent.source_grants,
            shared=self.source.shared,
            roles=self.source.roles or [],
            max_age=format_duration(self.source.max_age) if self.source.max_age else None,
            freshness=self._freshness(journal.now),
            trusted=self._is_trusted(journal),
        )
        return RetrievalInput(
            now=journal.now, run=run_facts(journal), source=source, overruns=overruns
        )

    def backstop(self, reasons: Sequence[Reason]) -> list[Reason]:
        within_tenant = self.source.shared or self.owner == self.context.run.tenant_id
        if within_tenant or any((r.code, r.effect) == ("tenant_mismatch", "deny") for r in reasons):
            return []
        message = f"{clip(self.subject)} does not carry this run's tenantId. Leave it out."
        return [denial("tenant", "tenant_mismatch", message)]

    def stored(self, decision: Decision) -> JsonObject:
        held = {"content": self.content, "metadata": self.metadata}
        safe: JsonObject = {"source": self.subject, "tenant_id": self.owner}
        safe |= dict.fromkeys(held) if decision == "deny" else held
        return self.retrieval.model_copy(update=safe).to_json()

    def derived(self, journal: Journal) -> Derived:
        return Derived(
            trusted=self._is_trusted(journal),
            sensitive=self.sensitive,
            freshness=self._freshness(journal.now),
            citation_required=self.source.citation_required,
        )

    def _freshness(self, now: datetime) -> Freshness:
        if self.retrieval.updated_at is None:
            return "unknown"
        age, max_age = now - self.retrieval.updated_at, self.source.max_age
        return "stale" if max_age and age > max_age else "current"

    @staticmethod
    def sent_in(step: Step) -> Sequence[Retrieval]:
        return step.retrieval

    @staticmethod
    def free_text(proposal: Retrieval) -> Json:
        return [proposal.source, proposal.content, proposal.metadata]

    @staticmethod
    def in_words(checked: ProposalChecked) -> str:
        return f"retrieve {checked.check.subject}"

    @staticmethod
    def traced(checked: ProposalChecked) -> ContextEntry:
        return ContextEntry(
            step=checked.step,
            source=checked.check.subject,
            access_decision="allow" if checked.check.decision == "allow" else "deny",
            freshness=checked.derived.freshness or "unknown",
            citation_required=bool(checked.derived.citation_required),
        )

    @staticmethod
    def erased(checked: ProposalChecked) -> JsonObject:
        return {"source": ERASED}
