"""The final-answer checkpoint: does the answer rest on what the run really saw?"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal

from control_plane.detect.quotes import Quotable
from control_plane.detect.sensitive.privacy import find_sensitive, privacy_of
from control_plane.domain import json_text
from control_plane.domain.budgets import Overrun
from control_plane.domain.decisions import Decision, Finding
from control_plane.domain.events import Derived, ProposalChecked
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import Agent
from control_plane.domain.model import Json, JsonObject, Maybe, Record
from control_plane.domain.state import Run
from control_plane.domain.step import OUTPUT_PREFIX, USER_SOURCE, Citation, FinalAnswer, Step
from control_plane.domain.text import ERASED
from control_plane.domain.trace import TracedAnswer
from control_plane.proposals.answer_claims import Claim, ClaimFacts, Claims, Contents
from control_plane.proposals.case import Case
from control_plane.proposals.context import Context
from control_plane.proposals.run_input import Input, run_facts


class CitationFacts(Record):
    source: str
    quote: Maybe[str] = None
    claim: Maybe[str] = None
    in_context: bool
    has_content: bool
    quote_found: bool
    """True too if there is no quote."""


class AnswerFacts(Record):
    text: str
    refusal: bool
    citations: list[CitationFacts]
    """Those sent, and then those that the text makes with markers."""
    claims: list[ClaimFacts]
    """Empty if the agent's `claims` is `off`."""
    findings: list[Finding]
    """The credentials and other sensitive data in the text."""
    credentials: list[str]
    """The types of those that are credentials."""


class EvidenceFacts(Record):
    citations: Literal["optional", "required"]
    """The agent's own setting."""
    claims: Literal["flag", "strict", "off"]
    required_by: Maybe[str] = None
    """An admitted source that asks for a citation."""
    recent: list[str]
    """The latest names that an answer may cite."""


class AnswerInput(Input):
    answer: AnswerFacts
    evidence: EvidenceFacts


class AnswerCase(Case):
    boundary = "final_answer"
    section = "finalAnswer"
    trace_list = "answers"
    rego_input = AnswerInput
    subject = "answer"

    def __init__(self, context: Context, answer: FinalAnswer) -> None:
        super().__init__(context, answer)
        self.answer = answer
        self.action = context.digest("answer", answer.to_json())
        self.spans = find_sensitive(answer.text)
        # Evidence is stored masked, so quotes and claims are masked the same way to be compared.
        self.citations = [self._masked(citation) for citation in answer.citations]
        text = self.says = context.masker.known_value(answer.text)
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

    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> AnswerInput:
        run, switches = journal.run, journal.switches
        cited = set(self.cites(run))
        contents = self._contents(
            (e.source, e.content) for e in journal.evidence() if e.source in cited
        )
        listed = [] if agent.claims == "off" else self._listed(run.numbered_sources)
        claims = self.claims.weigh(listed, contents, self.context)
        self._scores = [claim.entailment for claim in claims]
        answer = AnswerFacts(
            text=self.answer.text,
            refusal=self.answer.refusal,
            citations=_citation_facts(
                self._all_citations(run.numbered_sources), contents, self.context
            ),
            claims=claims,
            findings=[Finding(**span._asdict()) for span in self.spans],
            credentials=sorted({s.type for s in self.spans if privacy_of([s]) == "secret"}),
        )
        evidence = EvidenceFacts(
            citations=agent.citations,
            claims=agent.claims,
            required_by=run.citation_required_by,
            recent=[name for name in run.recent_evidence if not switches.stopping("source", name)],
        )
        return AnswerInput(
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

    @staticmethod
    def sent_in(step: Step) -> Sequence[FinalAnswer]:
        return [step.final_answer] if step.final_answer else []

    @staticmethod
    def free_text(proposal: FinalAnswer) -> Json:
        return [proposal.text, *((each.quote, each.claim) for each in proposal.citations)]

    @staticmethod
    def in_words(checked: ProposalChecked) -> str:
        return (
            f"{'refuse' if checked.proposal['refusal'] else 'answer'}: {checked.proposal['text']}"
        )

    @staticmethod
    def traced(checked: ProposalChecked) -> TracedAnswer:
        return TracedAnswer(**checked.proposal, step=checked.step, decision=checked.check.decision)

    @staticmethod
    def erased(checked: ProposalChecked) -> JsonObject:
        return {**checked.proposal, "text": ERASED, "citations": []}

    @classmethod
    def add_to(cls, request: JsonObject, proposal: JsonObject) -> None:
        request[cls.section] = proposal

    def recall(self, checked: ProposalChecked) -> None:
        self.claims.recorded_scores = checked.derived.entailment or ()


def _citation_facts(
    citations: Sequence[Citation], contents: Contents, context: Context
) -> list[CitationFacts]:
    quotable = cache(lambda source: context.reading(Quotable, contents.get(source, ())))
    return [
        CitationFacts(
            **dict(citation),
            in_context=citation.source in contents,
            has_content=any(content is not None for content in contents.get(citation.source, ())),
            quote_found=not citation.quote or quotable(citation.source).holds(citation.quote),
        )
        for citation in citations
    ]
