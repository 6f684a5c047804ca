"""Whether a source supports a claim: exactly in its figures, and by a score in its wording."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from control_plane.detect import wording
from control_plane.detect.claims.comparison import Comparison, Index
from control_plane.detect.claims.markers import without_footnotes
from control_plane.detect.claims.reading import mended
from control_plane.detect.claims.sentences import clauses
from control_plane.detect.claims.statements import statements
from control_plane.domain.model import Json

MOST_NAMED = 8
BEST_STATEMENTS = 4
LONGEST_PREMISE = 1200

# Logistic regressions over `Findings.signals`, which `benchmarks.claims` fits and prints.
WEIGHTS = (-2.12, 4.01, -1.21)
WEIGHTS_WITH_MODEL = (-1.89, 3.16, -1.07, 1.1)


class Support(NamedTuple):
    supported: bool
    unsupported: list[str]
    score: float
    """From 0 to 1. A claim is supported from 0.5, and any conflict with the source scores 0."""


class Findings(NamedTuple):
    """How a claim differs from its source, in the claim's own spelling."""

    wrong: list[str]
    missing: list[str]
    scattered: list[str]
    """In the source, but not in the statements that are closest to the claim."""
    coverage: float

    def signals(self, entailment: float | None) -> list[float]:
        lacks_a_name = any(word[0].isupper() for word in self.missing)
        lexical = [1.0, self.coverage, float(lacks_a_name)]
        return lexical if entailment is None else [*lexical, entailment]

    def score(self, weights: Sequence[float], entailment: float | None) -> float:
        if self.wrong:
            return 0.0
        odds = sum(w * signal for w, signal in zip(weights, self.signals(entailment), strict=True))
        return round((1 + math.tanh(odds / 2)) / 2, 4)


class Passages:
    """Everything that entered a run under the sources that a claim cites."""

    def __init__(self, contents: Iterable[Json]) -> None:
        self._index = Index(each for content in contents for each in statements(content))

    def support(self, claim: str, entailment: float | None = None) -> Support:
        """`entailment` is a model's best score for the claim over its `premises`."""
        found = self.findings(claim)
        score = found.score(WEIGHTS if entailment is None else WEIGHTS_WITH_MODEL, entailment)
        if score >= 0.5:
            return Support(True, [], score)
        parts = [*found.wrong, *found.missing] or found.scattered or [claim]
        return Support(False, list(dict.fromkeys(parts))[:MOST_NAMED], score)

    def premises(self, claim: str) -> list[str]:
        """The closest statement alone, and the closest few in the source's order."""
        places, _ = Comparison(_plain(claim), self._index).best(BEST_STATEMENTS)
        choices = (places[:1], sorted(places)) if places else ()
        texts = (" ".join(self._index.statements[p].text for p in choice) for choice in choices)
        return list(dict.fromkeys(text[:LONGEST_PREMISE] for text in texts))

    def findings(self, claim: str) -> Findings:
        claim = _plain(claim)
        compared = Comparison(claim, self._index)
        wrong = [term for term in compared.terms if term.is_figure and compared.is_missing(term)]
        for part in dict.fromkeys([claim, *clauses(claim)]):
            wrong += (compared if part == claim else Comparison(part, self._index)).conflicts()
        wrong.sort(key=lambda term: not term.is_figure)
        # A source often leaves its currency unsaid, and an id says nothing about what it names.
        terms = [term for term in compared.terms if term.kind != "currency" and not term.is_id]
        _, covered = compared.best(BEST_STATEMENTS)
        uncovered = [term for term in terms if term not in covered and not term.is_figure]
        return Findings(
            wrong=[term.spelling for term in wrong],
            missing=[term.spelling for term in uncovered if compared.is_missing(term)],
            scattered=[term.spelling for term in uncovered if not compared.is_missing(term)],
            coverage=1 - len(uncovered) / len(terms) if terms else 1.0,
        )


def _plain(claim: str) -> str:
    return mended(wording.read(without_footnotes(claim)).text)
