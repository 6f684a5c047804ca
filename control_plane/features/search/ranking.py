"""Ranking by BM25, with counts taken only of the tenant's passages, the shared ones and the
user's own memories. So both stores give the same order, and a score tells nothing of a tenant."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from control_plane.detect.passages import sought_in, words_of
from control_plane.domain.digests import Digester
from control_plane.domain.memory_policy import MEMORY_PREFIX
from control_plane.domain.step import Retrieval
from control_plane.features.documents.model import Document, word_key
from control_plane.features.memory.model import MemoryRecord
from control_plane.features.search.fusion import fuse
from control_plane.features.search.model import Search
from control_plane.features.search.readable import Readable
from control_plane.features.search.shelf import Shelf
from control_plane.features.search.vectors import Meaning
from trace_store import full_text, memories
from trace_store.documents import ALL_PASSAGES, ALL_WORDS
from trace_store.nearest import OF_A_MEMORY, Place, nearest
from trace_store.tx import Tx

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # k1 and b
_MOST_WORDS = 200
_MOST_MEMORIES = 10_000
_POSTINGS_AT_ONCE = 5000


class Hit(NamedTuple):
    score: float
    retrieval: Retrieval


def best(
    tx: Tx,
    search: Search,
    meaning: Meaning | None,
    readable: Readable,
    digest: Digester,
    count: int,
) -> list[Hit]:
    kept = _memories(tx, search, readable)
    if not search.query.strip():
        return [Hit(0, _of_memory(memory)) for memory in kept.values()][:count]
    tenants = () if search.kind or search.key else (readable.run.tenant_id, "")
    texts = {place: Counter(words_of(memory.as_text())) for place, memory in kept.items()}
    query = _Query(tx, sought_in(search.query)[:_MOST_WORDS], tenants, digest, [*texts.values()])
    shelf = Shelf(tx, readable)

    passages = full_text.read(tx, shelf.first_readable(query.tiers(), count))
    matches = {place: query.match(words, words.total()) for place, words in texts.items()}
    matches |= {place: query.match_passage(place, each.words) for place, each in passages.items()}

    def in_order(scores: Mapping[Place, float]) -> list[Place]:
        def key(place: Place) -> tuple[object, ...]:
            at = kept[place].at if place in kept else shelf.document(place).updated_at
            return scores[place], at, place.source, -place.nth

        return sorted(filter(scores.__getitem__, scores), key=key, reverse=True)

    scores = {place: match.score for place, match in matches.items()}
    if meaning:
        near = nearest(tx, *meaning, kept, len(kept)) + shelf.nearest(meaning, tenants, count)
        near.sort(key=lambda each: -each[1])
        by_words = [(place, matches[place].rare_words) for place in in_order(scores)]
        scores = fuse(by_words, [place for place, _ in near])
    chosen = in_order(scores)[:count]
    passages |= full_text.read_at(tx, {*chosen} - passages.keys() - kept.keys())
    return [
        Hit(scores[place], _of_memory(kept[place]))
        if place in kept
        else Hit(scores[place], _of_passage(shelf.document(place), passages[place].content))
        for place in chosen
    ]


class _Match(NamedTuple):
    score: float
    rare_words: float
    """How many of the query's words it holds. One that no other passage holds counts in full, and
    twice if it has a digit, since a model tells one number from another poorly."""


class _Query:
    def __init__(
        self,
        tx: Tx,
        words: Sequence[str],
        tenants: Sequence[str],
        digest: Digester,
        memories: Sequence[Counter[str]],
    ) -> None:
        self._tx = tx
        self._keys = {(t, word): word_key(digest, t, word) for t in tenants for word in words}
        totals = [(tenant, total) for tenant in tenants for total in (ALL_PASSAGES, ALL_WORDS)]
        stored = full_text.counts(tx, [*totals, *((t, key) for (t, _), key in self._keys.items())])
        self._stored = {
            (tenant, word): stored[tenant, key]
            for (tenant, word), key in self._keys.items()
            if (tenant, key) in stored
        }
        holding = Counter(word for each in memories for word in words if word in each)
        for (_, word), count in self._stored.items():
            holding[word] += count
        passages = len(memories) + sum(stored.get((t, ALL_PASSAGES), 0) for t in tenants)
        length = sum(map(Counter.total, memories)) + sum(
            stored.get((t, ALL_WORDS), 0) for t in tenants
        )
        self._usual_length = max(length, 1) / max(passages, 1)

        def rarity(count: int) -> float:
            return math.log(1 + (passages - count + 0.5) / (count + 0.5))

        self._rarity = {word: rarity(count) for word, count in sorted(holding.items())}
        self._worth = {
            word: each / rarity(1) * (2 if any(map(str.isdigit, word)) else 1)
            for word, each in self._rarity.items()
        }

    def match(self, times: Mapping[str, int], length: int) -> _Match:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / self._usual_length)
        held = [(word, n) for word in self._rarity if (n := times.get(word))]
        return _Match(
            sum(self._rarity[word] * n * (_SATURATION + 1) / (n + damping) for word, n in held),
            sum(self._worth[word] for word, _ in held),
        )

    def match_passage(self, place: Place, keys: str) -> _Match:
        times = {word: keys.count(self._keys[place.tenant_id, word]) for word in self._rarity}
        return self.match(times, keys.count(" ") + 1)

    def tiers(self) -> Iterator[list[int]]:
        """Passages by the rarity of the words that they hold. Common words are looked up last, and
        only if the rarer ones did not find enough."""
        full_text.prefer_the_index(self._tx)
        waiting = sorted(self._stored, key=lambda each: (self._rarity[each[1]], each))
        while waiting:
            weights: dict[int, float] = defaultdict(float)
            postings = 0
            while waiting and (
                not postings or postings + self._stored[waiting[-1]] <= _POSTINGS_AT_ONCE
            ):
                word = waiting.pop()
                postings += self._stored[word]
                for passage in full_text.holding(self._tx, self._keys[word]):
                    weights[passage] += self._rarity[word[1]]
            yield sorted(weights, key=lambda passage: (weights[passage], passage), reverse=True)


def _memories(tx: Tx, search: Search, readable: Readable) -> dict[Place, MemoryRecord]:
    """One user has few, so their words need no index, and none has to forget them."""
    if not readable.manifest.memory.keep:
        return {}
    run = readable.run
    return {
        Place(run.tenant_id, MEMORY_PREFIX + memory.id, OF_A_MEMORY): memory
        for memory in memories.kept(
            tx, run.tenant_id, run.user_digest, readable.now, _MOST_MEMORIES
        )
        if search.kind in (None, memory.kind)
        and search.key in (None, memory.key)
        and readable.source(MEMORY_PREFIX + memory.id, memory.at)
    }


def _of_memory(memory: MemoryRecord) -> Retrieval:
    metadata = memory.model_dump(mode="json", include={"id", "kind", "key", "data", "trusted"})
    return Retrieval.model_construct(
        source=MEMORY_PREFIX + memory.id,
        tenant_id=memory.tenant_id,
        updated_at=memory.at,
        content=memory.content,
        metadata=metadata,
    )


def _of_passage(document: Document, content: str) -> Retrieval:
    return Retrieval.model_construct(
        source=document.source,
        tenant_id=document.tenant_id,
        updated_at=document.updated_at,
        content=content,
        roles=document.roles,
        metadata=document.metadata,
    )
