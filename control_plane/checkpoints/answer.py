"""The final-answer checkpoint: does the answer rest on what the run really saw?"""

from collections import defaultdict
from functools import cache

from control_plane.checkpoints.case import Case
from control_plane.checkpoints.context import Context
from control_plane.checkpoints.run_facts import run_facts
from control_plane.core.budgets import Overrun
from control_plane.core.decisions import Decision
from control_plane.core.journal import Journal
from control_plane.core.manifest import Agent
from control_plane.core.model import Json, JsonObject
from control_plane.core.proposals import USER_SOURCE, Citation, FinalAnswer
from control_plane.facts import inputs, json_text
from control_plane.facts.quotes import Quotable


class AnswerCase(Case):
    boundary = "final_answer"
    subject = "answer"

    def __init__(self, context: Context, answer: FinalAnswer) -> None:
        super().__init__(context)
        self.answer = answer
        self.action = context.digest("answer", answer.to_json())
        # Evidence is stored masked, so a quote is masked the same way before it is looked for.
        self.citations = [self._masked(citation) for citation in answer.citations]
        self.cites = [c.source for c in self.citations if c.source != USER_SOURCE]
        safe = {"text": context.masker.text(answer.text), "citations": self.citations}
        self._stored = answer.model_copy(update=safe).to_json()

    def _masked(self, citation: Citation) -> Citation:
        mask = self.context.masker.text
        return Citation(
            source=self.context.mask_name(citation.source),
            quote=citation.quote and mask(citation.quote),
            claim=citation.claim and mask(citation.claim),
        )

    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> inputs.AnswerInput:
        run, switches = journal.run, journal.switches
        answer = inputs.AnswerFacts(
            text=self.answer.text,
            refusal=self.answer.refusal,
            citations=self._citation_facts(journal),
        )
        evidence = inputs.EvidenceFacts(
            citations=agent.citations,
            required_by=run.citation_required_by,
            recent=[name for name in run.recent_evidence if not switches.stopping("source", name)],
        )
        return inputs.AnswerInput(
            now=journal.now, run=run_facts(journal), answer=answer, evidence=evidence
        )

    def _citation_facts(self, journal: Journal) -> list[inputs.CitationFacts]:
        contents: dict[str, list[Json]] = defaultdict(list)
        for item in journal.evidence():
            if item.source in self.cites:
                contents[item.source].append(
                    json_text.opened(item.content, self.context.limits.max_depth)
                )
        quotable = cache(lambda source: Quotable(contents.get(source, ())))
        return [
            inputs.CitationFacts(
                **dict(citation),
                in_context=citation.source in contents,
                has_content=any(c is not None for c in contents.get(citation.source, ())),
                quote_found=not citation.quote or quotable(citation.source).holds(citation.quote),
            )
            for citation in self.citations
        ]

    def stored(self, decision: Decision) -> JsonObject:
        return self._stored
