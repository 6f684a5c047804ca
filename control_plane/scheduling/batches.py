"""Requests that are waiting anyway are served together. None waits for a batch to fill."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeAlias, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_Queue: TypeAlias = list[tuple[Item, asyncio.Future[Result]]]


class Batches(Generic[Item, Result]):
    """Each owner has one batch under way at a time."""

    def __init__(
        self,
        serve: Callable[[list[Item]], Awaitable[Sequence[Result]]],
        largest: int,
        shared_faults: tuple[type[Exception], ...],
    ) -> None:
        """A fault that is not among `shared_faults` may be one item's, so each is tried alone."""
        self._serve, self._largest, self._shared_faults = serve, largest, shared_faults
        self._queues: dict[Hashable, _Queue[Item, Result]] = {}
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}

    def submit(self, item: Item, owner: Hashable = None) -> asyncio.Future[Result]:
        if owner not in self._queues:
            self._queues[owner] = []
            self._tasks[owner] = asyncio.create_task(self._work(owner))
        result = asyncio.Future[Result]()
        self._queues[owner].append((item, result))
        return result

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks.values())

    async def _work(self, owner: Hashable) -> None:
        queue = self._queues[owner]
        try:
            while queue:
                batch, queue[:] = queue[: self._largest], queue[self._largest :]
                await self._settle(batch, queue)
        finally:
            del self._queues[owner], self._tasks[owner]

    async def _settle(self, batch: _Queue[Item, Result], behind: _Queue[Item, Result]) -> None:
        try:
            results = await self._serve([item for item, _ in batch])
        except self._shared_faults as fault:
            _fail([*batch, *behind], fault)  # or each batch would sit through its own time-out
            behind.clear()
        except Exception as fault:
            if len(batch) == 1:
                _fail(batch, fault)
                return
            for each in batch:
                await self._settle([each], behind)
        else:
            for (_, future), result in zip(batch, results, strict=True):
                if not future.cancelled():
                    future.set_result(result)


def _fail(batch: _Queue[Item, Result], fault: Exception) -> None:
    for _, future in batch:
        if not future.cancelled():
            future.set_exception(fault)
