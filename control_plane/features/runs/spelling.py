"""Names as people type and paste them.

Space around a name is dropped, unless runs really have that name, space and all. So "acme " means
acme, and a run whose id ends in a space can still be found and stopped.
"""

from typing import TypeVar

from control_plane.domain.keys import Key
from control_plane.domain.model import Written
from control_plane.domain.text import trimmed
from control_plane.gateway import Service
from trace_store import runs

W = TypeVar("W", bound=Written)

_OWN_TURN = "spelling"
"""A switch may be waiting for the answer."""


class Spelling(Service):
    async def tenant(self, caller: Key, typed: str | None) -> str | None:
        if typed is None or typed in (trimmed(typed), caller.tenant_id):
            return typed
        exists = not caller.tenant_id and await self._store.read(
            lambda tx: runs.has_any(tx, typed), _OWN_TURN
        )
        return typed if exists else trimmed(typed)

    async def name(self, caller: Key, tenant_id: str | None, field: str, typed: str) -> str:
        if field == "tenant_id":
            return await self.tenant(caller, typed) or typed
        if typed == trimmed(typed):
            return typed
        reach = caller.reach(tenant_id)
        value = self._gateway.digest("user", typed) if field == "user" else typed
        exists = await self._store.read(
            lambda tx: runs.any_with(tx, reach, field, value), _OWN_TURN
        )
        return typed if exists else trimmed(typed)

    async def of(self, caller: Key, wanted: W) -> W:
        """A filter, with each of its names as it was meant."""
        tenant_id = await self.tenant(caller, getattr(wanted, "tenant_id", None))
        meant = {
            field: await self.name(caller, tenant_id, field, typed)
            for field, typed in wanted
            if isinstance(typed, str) and typed != trimmed(typed)
        }
        return wanted.model_copy(update=meant)
