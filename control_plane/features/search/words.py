"""A query's words: which passages hold them, and how well a text matches by BM25.

Counts are taken only of the tenant's passages, the shared ones and the user's own memories. So both
stores give the same scores, and a score tells nothing of another tenant.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from control_plane.domain.digests import Digester
from control_plane.features.documents.model import Place, word_key
from trace_store import full_text
from trace_store.documents import ALL_PASSAGES, ALL_WORDS
from trace_store.tx import Tx

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # k1 and b
_POSTINGS = 1500
"""About how many entries of the index are read at first."""
_ALWAYS_HEARD = 4
"""So many of the rarest words, however common they are."""
_CONTEXT = 0.25


class Match(NamedTuple):
    scores: dict[str, float]
    """By word."""
    rare_words: float
    """How many of the query's words it holds. One that no other passage holds counts in full, and
    twice if it has a digit, since a model tells one number from another poorly."""


class _Stored(NamedTuple):
    """A word as one tenant's part of the index has it."""

    passages: int
    word: str
    key: str


class Words:
    def __init__(
        self,
        tx: Tx,
        words: Sequence[str],
        tenants: Sequence[str],
        digest: Digester,
        memories: Sequence[Counter[str]],
    ) -> None:
        self._tx = tx
        keys = {(tenant, word_key(digest, tenant, w)): w for tenant in tenants for w in words}
        totals = [(tenant, total) for tenant in tenants for total in (ALL_PASSAGES, ALL_WORDS)]
        counts = full_text.counts(tx, [*totals, *keys])
        self._stored: dict[str, list[_Stored]] = {tenant: [] for tenant in tenants}
        """By tenant, the rarest first."""
        holding = Counter(word for each in memories for word in words if word in each)
        for count, word, (tenant, key) in sorted(
            (counts[k], keys[k], k) for k in keys & counts.keys()
        ):
            self._stored[tenant].append(_Stored(count, word, key))
            holding[word] += count
        passages = len(memories) + sum(counts.get((t, ALL_PASSAGES), 0) for t in tenants)
        length = sum(map(Counter.total, memories))
        length += sum(counts.get((t, ALL_WORDS), 0) for t in tenants)
        self._usual_length = max(length, 1) / max(passages, 1)

        def rarity(count: int) -> float:
            return math.log(1 + (passages - count + 0.5) / (count + 0.5))

        self._rarity = {word: rarity(count) for word, count in sorted(holding.items())}
        self._worth = {
            word: each / rarity(1) * (2 if any(map(str.isdigit, word)) else 1)
            for word, each in self._rarity.items()
        }

    def match(self, times: Mapping[str, int], length: int) -> Match:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / self._usual_length)
        held = [(word, n) for word in self._rarity if (n := times.get(word))]
        return Match(
            {word: self._rarity[word] * n * (_SATURATION + 1) / (n + damping) for word, n in held},
            sum(self._worth[word] for word, _ in held),
        )

    def match_passage(self, tenant: str, keys: str) -> Match:
        times = {each.word: keys.count(each.key) for each in self._stored[tenant]}
        return self.match(times, keys.count(" ") + 1)

    def likeliest(self, count: int) -> list[int]:
        """Passages, by the rarity of the words that they are known to hold. If there are fewer
        than `count`, no other holds any."""
        groups = [group for own in self._stored.values() for group in _groups(own, count)]
        holders = defaultdict[_Stored, set[int]](set)
        for group, ids in zip(groups, self._holding(groups, _POSTINGS), strict=True):
            for each in group:
                holders[each].update(ids)
        return self._in_order(holders.items())

    def likeliest_among(self, ids: set[int], count: int) -> list[int]:
        """As `likeliest`, however common the words are in other passages."""
        holders: dict[_Stored, set[int]] = {}
        for each in sorted(word for own in self._stored.values() for word in own):
            if each.passages > _POSTINGS and len(set[int]().union(*holders.values())) >= count:
                break
            holders[each] = ids.intersection(*self._holding([[each]], each.passages))
        return self._in_order(holders.items())

    def _holding(self, groups: Sequence[Sequence[_Stored]], most: int) -> list[list[int]]:
        return full_text.holding(self._tx, [[each.key for each in g] for g in groups], most)

    def _in_order(self, holders: Iterable[tuple[_Stored, set[int]]]) -> list[int]:
        weights = defaultdict[int, float](float)
        for each, ids in holders:
            rarity = self._rarity[each.word]
            for passage in ids:
                weights[passage] += rarity
        return sorted(sorted(weights, reverse=True), key=weights.__getitem__, reverse=True)


def in_context(matches: Mapping[Place, Match]) -> dict[Place, float]:
    """A question's words may be spread over a document. So part of a passage's score is its
    document's, which has for each word the best score of these passages."""
    best = defaultdict[tuple[str, str], dict[str, float]](dict)
    for place, match in matches.items():
        of_document = best[place[:2]]
        for word, score in match.scores.items():
            of_document[word] = max(score, of_document.get(word, 0))
    return {
        place: (1 - _CONTEXT) * own + _CONTEXT * sum(best[place[:2]].values())
        for place, match in matches.items()
        if (own := sum(match.scores.values()))
    }


def _groups(words: Sequence[_Stored], count: int) -> list[Sequence[_Stored]]:
    """What to look up: each rare word, and commoner ones only together with others.

    The first word that `count` passages hold is always looked up, so that there are enough. The
    commoner ones then tell those passages apart.
    """
    ample = next((n for n, each in enumerate(words) if each.passages >= count), len(words))
    affordable = sum(total <= _POSTINGS for total in accumulate(w.passages for w in words))
    rare = max(ample + 1, affordable)
    alone: list[Sequence[_Stored]] = [[each] for each in words[:rare]]
    pairs = [[words[ample], each] for each in words[rare:_ALWAYS_HEARD]]
    return [*alone, *pairs, words[:_ALWAYS_HEARD]] if len(pairs) > 1 else [*alone, *pairs]
