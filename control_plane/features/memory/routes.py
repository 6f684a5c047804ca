"""The records of memory writes."""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.domain.paging import Page
from control_plane.features.memory.model import MemoryFilter, MemoryRecord
from control_plane.features.memory.service import Memories
from control_plane.web.access import Caller, MemoryId, Services

router = APIRouter(tags=["Memory and erasure"])


@router.get("/memory")
async def list_memory(
    gateway: Services, caller: Caller, wanted: Annotated[MemoryFilter, Query()]
) -> Page[MemoryRecord]:
    """The writes that were allowed and have not been erased, newest first."""
    return await gateway[Memories].list(caller, wanted)


@router.get("/memory/{id}")
async def get_memory(gateway: Services, caller: Caller, memory_id: MemoryId) -> MemoryRecord:
    """One write, whatever was decided."""
    return await gateway[Memories].get(caller, memory_id)
