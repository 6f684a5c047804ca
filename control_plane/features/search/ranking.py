"""The best passages and memories for a search, by their words and by their meaning."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from control_plane.detect.passages import sought_in, words_of
from control_plane.domain.digests import Digester
from control_plane.domain.memory_policy import MEMORY_PREFIX
from control_plane.domain.step import Retrieval
from control_plane.features.documents.model import Document, Place
from control_plane.features.memory.model import MemoryRecord
from control_plane.features.search.fusion import fuse
from control_plane.features.search.model import Search
from control_plane.features.search.readable import Readable
from control_plane.features.search.shelf import Shelf
from control_plane.features.search.vectors import Meaning
from control_plane.features.search.words import Words, in_context
from trace_store import full_text, memories
from trace_store.nearest import OF_A_MEMORY, nearest
from trace_store.tx import Tx

_MOST_WORDS = 200
_MOST_MEMORIES = 10_000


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
    is_patient: bool,
) -> list[Hit]:
    kept = _memories(tx, search, readable)
    if not search.query.strip():
        return [Hit(0, _of_memory(memory)) for memory in kept.values()][:count]
    only_memories = search.kind or search.key or not readable.prefixes
    tenants = () if only_memories else (readable.run.tenant_id, "")
    texts = {place: Counter(words_of(memory.as_text())) for place, memory in kept.items()}
    query = Words(tx, sought_in(search.query)[:_MOST_WORDS], tenants, digest, [*texts.values()])
    shelf = Shelf(tx, readable, tenants)

    matches = {place: query.match(words, words.total()) for place, words in texts.items()}
    for place, keys in shelf.holding(query, count).items():
        matches[place] = query.match_passage(place.tenant_id, keys)

    def in_order(scores: Mapping[Place, float]) -> list[Place]:
        def key(place: Place) -> tuple[object, ...]:
            at = kept[place].at if place in kept else shelf.document(place).updated_at
            return scores[place], at, place.source, -place.nth

        return sorted(scores, key=key, reverse=True)

    scores = in_context(matches)
    if meaning:
        near = nearest(tx, *meaning, kept, len(kept)) + shelf.nearest(meaning, count, is_patient)
        near.sort(key=lambda each: -each[1])
        by_words = [(place, matches[place].rare_words) for place in in_order(scores)]
        scores = fuse(by_words, [place for place, _ in near])
    chosen = in_order(scores)[:count]
    contents = full_text.contents(tx, chosen - kept.keys())
    return [
        Hit(scores[place], _of_memory(kept[place]))
        if place in kept
        else Hit(scores[place], _of_passage(shelf.document(place), contents[place]))
        for place in chosen
    ]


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
        and readable.memory(MEMORY_PREFIX + memory.id, memory.at)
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
