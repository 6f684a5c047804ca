"""The memory checkpoint: may this be kept, and as what?"""

from typing import Any

from control_plane.checkpoints.case import Case
from control_plane.checkpoints.context import Context
from control_plane.checkpoints.run_facts import run_facts
from control_plane.core.budgets import Overrun
from control_plane.core.decisions import Classification, Decision, Finding
from control_plane.core.journal import Journal
from control_plane.core.manifest import MEMORY_RETENTION, Agent
from control_plane.core.model import JsonObject
from control_plane.core.proposals import USER_SOURCE, MemoryWrite
from control_plane.facts.inputs import MemoryFacts, MemoryInput, MemorySource
from control_plane.facts.masking import Masker
from control_plane.facts.sensitive import find_sensitive, privacy_of


class MemoryCase(Case):
    boundary = "memory"

    def __init__(self, context: Context, write: MemoryWrite) -> None:
        super().__init__(context)
        self.write = write
        self.id = f"mem_{context.new_id()}"
        self.subject = context.mask_name(write.kind)
        self.cites = [context.mask_name(source) for source in write.sources]
        spans = find_sensitive(write.content)
        self.privacy = privacy_of(spans)
        self.findings = [Finding(type=s.type, start=s.start, end=s.end) for s in spans]
        self.action = context.digest("memory", write.kind, write.content)
        self._hiding = context.masker.hiding(write.content, spans)

    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> MemoryInput:
        evidence = journal.evidence()
        trusted = {item.source for item in evidence if item.trusted} | {USER_SOURCE}
        trusted -= {item.source for item in evidence if not item.trusted}
        memory = MemoryFacts(
            content=self.write.content,
            kind=self.subject,
            consent=self.write.consent,
            privacy=self.privacy,
            findings=self.findings,
            sources=[MemorySource(name=name, trusted=name in trusted) for name in self.cites],
        )
        return MemoryInput(now=journal.now, run=run_facts(journal), memory=memory)

    def masker(self, decision: Decision) -> Masker:
        """What was kept out of memory is kept out of the trace too."""
        return self._hiding if decision == "deny" else self.context.masker

    def stored(self, decision: Decision) -> JsonObject:
        content = self.masker(decision).text(self.write.content)
        safe = {"content": content, "kind": self.subject, "sources": self.cites}
        return self.write.model_copy(update=safe).to_json()

    def check_fields(self, journal: Journal) -> dict[str, Any]:
        classification = Classification(
            id=self.id,
            kind=self.subject,
            privacy=self.privacy,
            findings=self.findings,
            owner=journal.run.user,
            expires_at=journal.now + MEMORY_RETENTION,
            deletion_path=f"/memory/{self.id}",
        )
        return {"classification": classification}
