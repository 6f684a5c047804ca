"""Making the vectors of passages, memories and queries. The model runs in the pool."""

from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from control_plane.domain.errors import Unavailable
from control_plane.domain.state import Run
from control_plane.gateway import Gateway, Service
from trace_store import vectors
from trace_store.documents import DocumentKey
from trace_store.nearest import Vector
from trace_store.tx import Tx
from trace_store.vectors import Item

_SECONDS = 60
_AT_ONCE = 16
_WHILE_A_CALLER_WAITS = 64_000
"""Characters, which take the model a few seconds. The rest are left to `catch_up`."""
_INDEXING = ("vectors",)
"""One owner in the pool for all of it, so that it never takes every process."""

Lacking = Callable[[Tx, str, Item | None, int], list[Item]]


class Meaning(NamedTuple):
    model: str
    vector: Vector


class Vectors(Service):
    def __init__(self, gateway: Gateway) -> None:
        super().__init__(gateway)
        self._is_on = gateway.settings.embedding_model is not None
        self._model: str | None = None

    async def of_query(self, query: str, run: Run, with_memories: bool) -> Meaning | None:
        """No decision waits for a memory's vector: its owner's next search makes it."""
        if not (self._is_on and any(map(str.isalnum, query))):
            return None
        model, [vector] = await self._embed(run.tenant_id, [query])
        if with_memories:
            owner = (run.tenant_id, run.user_digest)
            lacking = partial(vectors.memories_without, now=self._gateway.now(), of=owner)
            await self._fill_some(run.tenant_id, lacking)
        return Meaning(model, vector)

    async def add(self, document: DocumentKey) -> None:
        if self._is_on:
            await self._fill_some(_INDEXING, partial(vectors.passages_without, of=document))

    async def catch_up(self, tell: Callable[[int], object] = int) -> int:
        """Make every vector that is missing. Returns how many, and tells the count as it grows."""
        count, memories = 0, partial(vectors.memories_without, now=self._gateway.now())
        for lacking in (memories, vectors.passages_without):
            async for items in self._fill(_INDEXING, lacking):
                tell(count := count + len(items))
        return count

    async def _fill_some(self, owner: Hashable, lacking: Lacking) -> None:
        left = _WHILE_A_CALLER_WAITS
        with suppress(Unavailable):  # until it has a vector, a text is found by its words
            async for items in self._fill(owner, lacking):
                if (left := left - sum(len(item.text) for item in items)) <= 0:
                    break

    async def _fill(self, owner: Hashable, lacking: Lacking) -> AsyncIterator[list[Item]]:
        model = self._model or (await self._embed(owner, []))[0]
        last = None

        def next_ones(tx: Tx) -> list[Item]:
            return lacking(tx, model, last, _AT_ONCE)

        while items := await self._store.read(next_ones, owner):
            model, made = await self._embed(owner, [item.text for item in items])
            pairs = list(zip(items, made, strict=True))
            await self._store.write(partial(vectors.put, model=model, made=pairs))
            last = items[-1]
            yield items

    async def _embed(self, owner: Hashable, texts: Sequence[str]) -> tuple[str, list[list[float]]]:
        wait = _SECONDS if owner == _INDEXING else self._gateway.settings.deadline_seconds
        job = partial(_embed_in_the_pool, texts)
        self._model, made = await self._gateway.pool.run(owner, job, wait, wait + _SECONDS)
        return self._model, made


async def _embed_in_the_pool(
    texts: Sequence[str], gateway: Gateway
) -> tuple[str, list[list[float]]]:
    embed = gateway.models().embed
    assert embed, "the pool has the settings of its gateway"
    return embed(texts)
