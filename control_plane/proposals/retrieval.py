"""The retrieval checkpoint: may this source enter the context?"""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from control_plane.domain.budgets import Overrun
from control_plane.domain.decisions import Decision, Freshness, Reason, denial
from control_plane.domain.events import Derived
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import Agent, Source
from control_plane.domain.model import JsonObject
from control_plane.domain.step import OUTPUT_PREFIX, USER_SOURCE, Retrieval
from control_plane.domain.switches import Switch, Switchboard
from control_plane.domain.text import clip, some_of
from control_plane.domain.times import format_duration
from control_plane.proposals.case import Bar, Case
from control_plane.proposals.context import Context
from control_plane.proposals.inputs import RetrievalInput, SourceFacts
from control_plane.proposals.run_input import run_facts


class RetrievalCase(Case):
    boundary = "retrieval"

    def __init__(self, context: Context, retrieval: Retrieval) -> None:
        super().__init__(context)
        self.retrieval = retrieval
        self.subject = context.mask_name(retrieval.source)
        self.owner = retrieval.tenant_id and context.mask_name(retrieval.tenant_id)
        self.content = retrieval.content and context.masker.text(retrieval.content)
        self.sensitive = context.holds_sensitive(self.content or "")
        self.action = context.digest("retrieval", retrieval.source, retrieval.content)
        self.amounts = {"retrievals": Decimal(1)}
        # These names stand for the user and for tools' outputs, so no document may pose as them.
        reserved = self.subject == USER_SOURCE or self.subject.startswith(OUTPUT_PREFIX)
        declared = None if reserved else context.manifest.source(retrieval.source)
        self.is_declared = declared is not None
        self.source = declared or Source()

    def switches(self, board: Switchboard) -> list[Switch]:
        return board.stopping("source", self.subject)

    def bar(self, journal: Journal) -> Bar:
        if self.is_declared:
            return Bar()
        granted = some_of(self.context.manifest.agents[journal.run.agent].sources)
        message = f"{clip(self.subject)} is not a known source. This agent may read: {granted}."
        return Bar([denial("manifest", "unknown_source", message)])

    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> RetrievalInput:
        source = SourceFacts(
            name=self.subject,
            tenant_id=self.owner,
            updated_at=self.retrieval.updated_at,
            content=self.retrieval.content,
            granted=self.retrieval.source in agent.source_grants,
            shared=self.source.shared,
            roles=self.source.roles or [],
            max_age=format_duration(self.source.max_age) if self.source.max_age else None,
            freshness=self._freshness(journal.now),
            trusted=self.source.content == "trusted",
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
        content = None if decision == "deny" else self.content
        safe = {"source": self.subject, "tenant_id": self.owner, "content": content}
        return self.retrieval.model_copy(update=safe).to_json()

    def derived(self, journal: Journal) -> Derived:
        return Derived(
            trusted=self.source.content == "trusted",
            sensitive=self.sensitive,
            freshness=self._freshness(journal.now),
            citation_required=self.source.citation_required,
        )

    def _freshness(self, now: datetime) -> Freshness:
        if self.retrieval.updated_at is None:
            return "unknown"
        age, max_age = now - self.retrieval.updated_at, self.source.max_age
        return "stale" if max_age and age > max_age else "current"
