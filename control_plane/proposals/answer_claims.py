"""An answer's claims, and whether the evidence that they cite supports them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from control_plane.detect.claims.markers import ANY_SOURCE, marked_claims
from control_plane.detect.claims.support import Passages
from control_plane.domain.model import Json, Maybe, Record
from control_plane.domain.step import Citation
from control_plane.domain.text import clip
from control_plane.proposals.context import Context

Contents = Mapping[str, Sequence[Json]]
"""What entered the run under each source's name."""

_MOST_CLAIMS = 200


class ClaimFacts(Record):
    text: str
    sources: list[str]
    supported: bool
    unsupported: list[str]
    """The parts of it that its sources lack."""
    entailment: Maybe[float] = None


class Claim(NamedTuple):
    text: str
    sources: tuple[str, ...]


class Claims:
    def __init__(self, text: str, citations: Sequence[Citation]) -> None:
        self._citations = citations
        self._marked = marked_claims(text)
        self.recorded_scores: Sequence[float | None] = ()
        """In a replay, what the model said at the time."""

    def listed(self, numbered: Sequence[str], is_source: Callable[[str], bool]) -> list[Claim]:
        """`[1]` is the first citation or, if none was sent, the first of `numbered`."""
        by_number = [citation.source for citation in self._citations] or numbered
        numbers = {str(number): source for number, source in enumerate(by_number, start=1)}
        cited: dict[str, list[str]] = {}
        for citation in self._citations:
            if citation.claim:
                cited.setdefault(citation.claim, []).append(citation.source)
        for sentence, markers in self._marked:
            named = [
                numbers.get(m, f"[{m}]") if m.isdigit() else m
                for m in markers
                if m.isdigit() or is_source(m)
            ]
            if ANY_SOURCE in markers:
                named += by_number or [f"[{ANY_SOURCE}]"]
            if named:
                cited.setdefault(sentence, []).extend(named)
        return [Claim(text, tuple(dict.fromkeys(sources))) for text, sources in cited.items()]

    def weigh(
        self, claims: Sequence[Claim], contents: Contents, context: Context
    ) -> list[ClaimFacts]:
        @cache
        def passages_of(sources: tuple[str, ...]) -> Passages:
            return context.reading(
                Passages, [c for name in sources for c in contents.get(name, ())]
            )

        weighed = []
        for index, claim in enumerate(claims[:_MOST_CLAIMS]):
            passages, score = (
                passages_of(claim.sources),
                next(iter(self.recorded_scores[index:]), None),
            )
            if entail := context.models.entail:
                premises = passages.premises(claim.text)
                score = max(entail([(premise, claim.text) for premise in premises]), default=0.0)
            support = passages.support(claim.text, score)
            facts = ClaimFacts(
                text=clip(claim.text, 500),
                sources=list(claim.sources),
                supported=support.supported,
                unsupported=support.unsupported,
                entailment=score,
            )
            weighed.append(facts)
        unread = [
            ClaimFacts(
                text=clip(claim.text, 500),
                sources=list(claim.sources),
                supported=False,
                unsupported=[f"anything past the first {_MOST_CLAIMS} claims"],
            )
            for claim in claims[_MOST_CLAIMS : _MOST_CLAIMS + 1]
        ]
        return weighed + unread
