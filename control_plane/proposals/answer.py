"""The final-answer checkpoint: does the answer rest on what the run really saw?"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from control_plane.detect.quotes import Quotable
from control_plane.detect.sensitive.privacy import find_sensitive, privacy_of
from control_plane.domain import json_text
from control_plane.domain.budgets import Overrun
from control_plane.domain.decisions import Decision, Finding
from control_plane.domain.events import Derived
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import Agent
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.state import Run
from control_plane.domain.step import OUTPUT_PREFIX, USER_SOURCE, Citation, FinalAnswer
from control_plane.proposals import inputs
from control_plane.proposals.answer_claims import Claim, Claims, Contents, Entail
from control_plane.proposals.case import Case
from control_plane.proposals.context import Context
from control_plane.proposals.run_input import run_facts


class AnswerCase(Case):
    boundary = "final_answer"
    subject = "answer"

    def __init__(self, context: Context, answer: FinalAnswer) -> None:
        super().__init__(context)
        self.answer = answer
        self.action = context.digest("answer", answer.to_json())
        self.spans = find_sensitive(answer.text)
        # Evidence is stored masked, so quotes and claims are masked the same way to be compared.
        self.citations = [self._masked(citation) for citation in answer.citations]
        text = context.masker.text(answer.text)
        self.claims = Claims(text, self.citations)
        self._stored = answer.model_copy(update={"text": text, "citations": self.citations})
        self._scores: list[float | None] = []

    def _masked(self, citation: Citation) -> Citation:
        mask = self.context.masker.text
        return Citation(
            source=self.context.mask_name(citation.source),
            quote=citation.quote and mask(citation.quote),
            claim=citation.claim and mask(citation.claim),
        )

    def cites(self, run: Run) -> Sequence[str]:
        named = (citation.source for citation in self._all_citations(run.numbered_sources))
        return [source for source in named if source != USER_SOURCE]

    def weigh_ahead(
        self, numbered: Sequence[str], evidence: Iterable[tuple[str, Json]], entail: Entail | None
    ) -> None:
        """Before any lock is taken, on the evidence that the step will probably have."""
        self.claims.weigh(self._listed(numbered), self._contents(evidence), entail)

    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> inputs.AnswerInput:
        run, switches = journal.run, journal.switches
        cited = set(self.cites(run))
        contents = self._contents(
            (e.source, e.content) for e in journal.evidence() if e.source in cited
        )
        listed = [] if agent.claims == "off" else self._listed(run.numbered_sources)
        claims = self.claims.weigh(listed, contents)
        self._scores = [claim.entailment for claim in claims]
        answer = inputs.AnswerFacts(
            text=self.answer.text,
            refusal=self.answer.refusal,
            citations=_citation_facts(self._all_citations(run.numbered_sources), contents),
            claims=claims,
            findings=[Finding(**span._asdict()) for span in self.spans],
            credentials=sorted({s.type for s in self.spans if privacy_of([s]) == "secret"}),
        )
        evidence = inputs.EvidenceFacts(
            citations=agent.citations,
            claims=agent.claims,
            required_by=run.citation_required_by,
            recent=[name for name in run.recent_evidence if not switches.stopping("source", name)],
        )
        return inputs.AnswerInput(
            now=journal.now, run=run_facts(journal), answer=answer, evidence=evidence
        )

    def stored(self, decision: Decision) -> JsonObject:
        return self._stored.to_json()

    def derived(self, journal: Journal) -> Derived:
        has_scores = any(score is not None for score in self._scores)
        return Derived(entailment=self._scores if has_scores else None)

    def _listed(self, numbered: Sequence[str]) -> list[Claim]:
        return self.claims.listed(numbered, self._is_source)

    def _is_source(self, name: str) -> bool:
        return name.startswith(OUTPUT_PREFIX) or self.context.manifest.source(name) is not None

    def _all_citations(self, numbered: Sequence[str]) -> list[Citation]:
        """A number that stands for nothing cites nothing. Its claim is merely unsupported."""
        marked = {source for claim in self._listed(numbered) for source in claim.sources}
        only_marked = marked - {citation.source for citation in self.citations}
        return self.citations + [Citation(source=s) for s in sorted(only_marked) if s[:1] != "["]

    def _contents(self, evidence: Iterable[tuple[str, Json]]) -> Contents:
        contents = defaultdict(list)
        for source, content in evidence:
            contents[source].append(json_text.opened(content, self.context.limits.max_depth))
        return dict(contents)


def _citation_facts(
    citations: Sequence[Citation], contents: Contents
) -> list[inputs.CitationFacts]:
    quotable = cache(lambda source: Quotable(contents.get(source, ())))
    return [
        inputs.CitationFacts(
            **dict(citation),
            in_context=citation.source in contents,
            has_content=any(content is not None for content in contents.get(citation.source, ())),
            quote_found=not citation.quote or quotable(citation.source).holds(citation.quote),
        )
        for citation in citations
    ]
