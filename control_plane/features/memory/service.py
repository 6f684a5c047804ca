"""Reading the records of memory writes."""

from control_plane.domain.errors import NotFound
from control_plane.domain.keys import Key
from control_plane.domain.paging import Page
from control_plane.features.memory.model import MemoryFilter, MemoryRecord
from control_plane.features.runs.spelling import Spelling
from control_plane.gateway import Service
from trace_store import memories
from trace_store.tx import Tx


class Memories(Service):
    async def list(self, caller: Key, wanted: MemoryFilter) -> Page[MemoryRecord]:
        spelling = self._gateway[Spelling]
        tenant_id = await spelling.tenant(caller, wanted.tenant_id)
        reach, after = caller.reach(tenant_id), wanted.after(2)
        user = wanted.owner and await spelling.name(caller, tenant_id, "user", wanted.owner)
        owner = user and self._gateway.digest("user", user)
        found = await self._store.read(
            lambda tx: memories.standing(tx, reach, owner, after, wanted.limit + 1, wanted.holds)
        )
        items, cursor = wanted.cut(found, memories.position)
        return Page[MemoryRecord](items=items, next_cursor=cursor)

    async def get(self, caller: Key, memory_id: str) -> MemoryRecord:
        return await self._store.read(lambda tx: find_memory(tx, caller, memory_id))


def find_memory(tx: Tx, caller: Key, memory_id: str) -> MemoryRecord:
    record = memories.get(tx, caller.reach(), memory_id)
    if record is None:
        raise NotFound(f"There is no memory write {memory_id}.")
    return record
