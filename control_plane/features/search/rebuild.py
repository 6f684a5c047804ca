"""Making the search indexes anew, from the passages and memories in the store."""

from collections.abc import Callable
from functools import lru_cache, partial

from control_plane.detect.passages import words_of
from control_plane.features.documents.model import word_key
from control_plane.features.search.vectors import Vectors
from control_plane.gateway import Service
from trace_store import documents, vectors

_A_DAY = 86_400


class Rebuild(Service):
    async def words(self, tell: Callable[[str], None]) -> int:
        """All or nothing. Returns the number of passages."""
        key_of = lru_cache(200_000)(partial(word_key, self._gateway.digest))

        def words(tenant_id: str, content: str) -> str:
            return " ".join(key_of(tenant_id, word) for word in words_of(content))

        tell("Indexing words")
        return await self._store.write(partial(documents.reindex, words_of=words), _A_DAY)

    async def vectors(self, tell: Callable[[str], None]) -> int | None:
        """A gateway carries on from wherever this is stopped. Returns the number that it made."""
        if (embed := self._gateway.models().embed) is None:
            return None
        await self._store.write(partial(vectors.prepare, model=embed([])[0]))
        await self._store.write(vectors.clear, _A_DAY)
        return await self._gateway[Vectors].catch_up(lambda count: tell(f"Vectors: {count:,}"))
