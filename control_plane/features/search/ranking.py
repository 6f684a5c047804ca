"""Ranking by BM25, with counts taken only of the tenant's passages, the shared ones and the
user's own memories. So both stores give the same order, and a score tells nothing of a tenant."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from control_plane.detect.passages import sought_in, words_of
from control_plane.domain.digests import Digester
from control_plane.domain.memory_policy import MEMORY_PREFIX
from control_plane.domain.step import Retrieval
from control_plane.domain.words import compact
from control_plane.features.documents.model import Document, word_key
from control_plane.features.memory.model import MemoryRecord
from control_plane.features.search.model import Search
from control_plane.features.search.readable import Readable
from trace_store import documents, full_text, memories
from trace_store.documents import ALL_PASSAGES, ALL_WORDS, DocumentKey
from trace_store.tx import Tx

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # k1 and b
_MOST_WORDS = 200
_MOST_MEMORIES = 10_000
_POSTINGS_AT_ONCE = 5000
_RESCORED = 60


class Hit(NamedTuple):
    score: float
    retrieval: Retrieval


def best(tx: Tx, search: Search, readable: Readable, digest: Digester, count: int) -> list[Hit]:
    kept = _memories(tx, search, readable)
    if not search.query.strip():
        return [Hit(0, _of_memory(memory)) for memory in kept[:count]]
    tenants = () if search.kind or search.key else (readable.run.tenant_id, "")
    texts = [words_of(_text_of(memory)) for memory in kept]
    query = _Query(tx, sought_in(search.query)[:_MOST_WORDS], tenants, digest, texts)

    hits = [
        Hit(score, _of_memory(memory))
        for memory, words in zip(kept, texts, strict=True)
        if (score := query.score(words.count, len(words)))
    ]
    shelf = _Shelf(tx, readable)
    for passage in full_text.read(tx, shelf.first_readable(query.tiers(), count)):
        score = query.score_passage(passage)
        hits.append(Hit(score, _of_passage(shelf.document(passage.document), passage.content)))
    hits.sort(key=lambda hit: (hit.score, hit.retrieval.updated_at, hit.retrieval.source))
    return hits[: -count - 1 : -1]


class _Query:
    def __init__(
        self,
        tx: Tx,
        words: Sequence[str],
        tenants: Sequence[str],
        digest: Digester,
        memories: Sequence[Sequence[str]],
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
        holding = Counter(word for each in memories for word in set(each).intersection(words))
        for (_, word), count in self._stored.items():
            holding[word] += count
        passages = len(memories) + sum(stored.get((t, ALL_PASSAGES), 0) for t in tenants)
        length = sum(map(len, memories)) + sum(stored.get((t, ALL_WORDS), 0) for t in tenants)
        self._usual_length = max(length, 1) / max(passages, 1)
        self._rarity = {
            word: math.log(1 + (passages - count + 0.5) / (count + 0.5))
            for word, count in sorted(holding.items())
        }

    def score(self, times: Callable[[str], int], length: int) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / self._usual_length)
        return sum(
            rarity * n * (_SATURATION + 1) / (n + damping)
            for word, rarity in self._rarity.items()
            if (n := times(word))
        )

    def score_passage(self, passage: full_text.Found) -> float:
        tenant, words = passage.document[0], passage.words
        return self.score(lambda word: words.count(self._keys[tenant, word]), words.count(" ") + 1)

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


class _Shelf:
    """The documents that have come up, each judged once."""

    def __init__(self, tx: Tx, readable: Readable) -> None:
        self._tx, self._readable = tx, readable
        self._judged: dict[DocumentKey, Document | None] = {}

    def document(self, key: DocumentKey) -> Document:
        document = self._judged[key]
        assert document, "only passages of readable documents are read"
        return document

    def first_readable(self, tiers: Iterator[list[int]], count: int) -> set[int]:
        """At least `count` if there are so many, and some more to choose among."""
        found: set[int] = set()
        for tier in tiers:
            start, size = 0, count + _RESCORED
            while start < len(tier) and len(found) < count + _RESCORED:
                found.update(self._among(tier[start : start + size])[: count + _RESCORED])
                start, size = start + size, min(2 * size, _POSTINGS_AT_ONCE)
            if len(found) >= count:
                break
        return found

    def _among(self, ids: list[int]) -> list[int]:
        keys = full_text.documents_of(self._tx, ids)
        new = documents.by_key(self._tx, set(keys.values()) - self._judged.keys())
        self._judged |= {k: d if self._readable.document(d) else None for k, d in new.items()}
        return [each for each in ids if self._judged.get(keys.get(each, ("", "")))]


def _memories(tx: Tx, search: Search, readable: Readable) -> list[MemoryRecord]:
    """One user has few, so they need no index, and there is none to erase them from."""
    if not readable.manifest.memory.keep:
        return []
    run = readable.run
    return [
        memory
        for memory in memories.kept(
            tx, run.tenant_id, run.user_digest, readable.now, _MOST_MEMORIES
        )
        if search.kind in (None, memory.kind)
        and search.key in (None, memory.key)
        and readable.source(MEMORY_PREFIX + memory.id, memory.at)
    ]


def _text_of(memory: MemoryRecord) -> str:
    return (
        f"{memory.content} {memory.key or ''} {'' if memory.data is None else compact(memory.data)}"
    )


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
