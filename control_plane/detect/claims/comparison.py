"""One claim, laid against the statements of its source."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from control_plane.detect.claims.reading import read
from control_plane.detect.claims.statements import Statement
from control_plane.detect.claims.terms import Term

# A statement that shares less of a claim than this is about something else, negated or not.
SAME_SUBJECT = 0.6
# Prose is full of unrelated dates and counts, so one is a rival only if the rest matches closely.
COMMON_KINDS = {"date", "number"}
CLOSE_MATCH = 0.9


class Index:
    """The positions of the statements that offer each key."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.statements = list(statements)
        self.outcomes = {n: each.outcome for n, each in enumerate(self.statements) if each.outcome}
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, statement in enumerate(self.statements):
            for term in statement.terms:
                for key in term.keys + term.implies:
                    self.places[key].append(place)

    def offering(self, keys: Iterable[str]) -> set[int]:
        return set().union(*(self.places.get(key, ()) for key in keys))


class Comparison:
    """Terms are known by their keys, so one that the claim repeats counts once."""

    def __init__(self, claim: str, source: Index) -> None:
        self._source = source
        self.terms = list({term.keys: term for term in read(claim)}.values())
        self._claimed = {key for term in self.terms for key in term.keys}
        self._implied = {key for term in self.terms for key in term.implies}
        self._holders = {term: source.offering(term.keys) for term in self.terms}
        self._shared: dict[int, set[Term]] = defaultdict(set)
        for term, places in self._holders.items():
            for place in places:
                self._shared[place].add(term)

    def is_missing(self, term: Term) -> bool:
        if self._holders[term]:
            return False
        pieced = term.pieces and all(piece in self._source.places for piece in term.pieces)
        return not pieced or term.kind in self._rivals

    def conflicts(self) -> list[Term]:
        """The terms that the source goes against, or all of them if it knows none."""
        if not self._shared:
            return [
                term for term in self.terms if term.kind != "currency" and self.is_missing(term)
            ]
        return [*filter(self._is_contradicted, self.terms), *self._negated(), *self._misreported()]

    def _misreported(self) -> list[Term]:
        """The words for another outcome than that of the closest status fields."""
        claimed = [t for t in self.terms if t.outcome and not t.negated and not self._holders[t]]
        if not (claimed and (outcomes := self._source.outcomes)):
            return []
        closeness = {place: len(self._shared.get(place, ())) for place in outcomes}
        most = max(closeness.values())
        stated = {outcomes[place] for place in outcomes if closeness[place] == most}
        return [term for term in claimed if term.outcome not in stated]

    def _is_contradicted(self, term: Term) -> bool:
        """The source says something else in its place, and says this only of other things."""
        return term.kind in self._rivals and self._holders[term] <= self._outranked[term.kind]

    def _negated(self) -> list[Term]:
        """The terms on which the claim and its closest statements disagree in polarity."""
        most = max(map(len, self._shared.values()), default=0)
        if most < SAME_SUBJECT * len(self.terms):
            return []
        closest = sorted(place for place, shared in self._shared.items() if len(shared) == most)
        flips = [self._flipped(place) for place in closest]
        return [term for term in self.terms if term in flips[0]] if flips and all(flips) else []

    def best(self, count: int) -> tuple[list[int], set[Term]]:
        """Choose statements greedily, each for what it adds. Also gives the terms they cover."""
        chosen: list[int] = []
        covered: set[Term] = set()
        while self._shared and len(chosen) < count:
            place = max(self._shared, key=lambda p: (len(self._shared[p] - covered), -p))
            if self._shared[place] <= covered:
                break
            chosen.append(place)
            covered |= self._shared[place]
        return chosen, covered

    @cached_property
    def _rivals(self) -> dict[str, set[Term]]:
        """For each kind, the most that the claim shares with a statement of another value."""
        kinds = {term.kind for term in self.terms} - {""}
        rivals: dict[str, set[Term]] = {}
        for place in sorted(self._shared):
            for kind in kinds & self._unclaimed_kinds(place):
                if len(subject := self._subject(place, kind)) > len(rivals.get(kind, ())):
                    rivals[kind] = subject
        return {kind: subject for kind, subject in rivals.items() if self._is_close(subject, kind)}

    @cached_property
    def _outranked(self) -> dict[str, set[int]]:
        """For each kind, the statements that match the claim less well than its rival."""
        return {
            kind: {place for place in self._shared if self._subject(place, kind) < subject}
            for kind, subject in self._rivals.items()
        }

    def _is_close(self, subject: set[Term], kind: str) -> bool:
        known = [term for term in self.terms if self._holders[term] and term.kind != kind]
        return kind not in COMMON_KINDS or len(subject) >= CLOSE_MATCH * len(known)

    def _unclaimed_kinds(self, place: int) -> set[str]:
        terms = self._source.statements[place].terms
        return {
            term.kind
            for term in terms
            if self._claimed.isdisjoint(term.keys + term.implies)
            and self._implied.isdisjoint(term.keys)
        }

    def _subject(self, place: int, kind: str) -> set[Term]:
        return {term for term in self._shared[place] if term.kind not in (kind, "currency")}

    def _flipped(self, place: int) -> set[Term]:
        terms = self._source.statements[place].terms
        affirmed = {key for term in terms if not term.negated for key in term.keys + term.implies}
        by_source = {term for term in self._shared[place] if affirmed.isdisjoint(term.keys)}
        by_claim = {term for term in self._shared[place] if term.negated}
        sides = {(key, term.side) for term in terms for key in term.keys}
        opposed = {
            term
            for term in self._shared[place]
            if (term.keys[0], -term.side) in sides and (term.keys[0], term.side) not in sides
        }
        # Two flips cancel: "not after 30 days" agrees with "within 30 days".
        if bool(by_source) == bool(by_claim):
            return opposed
        return set() if opposed else by_source or by_claim
