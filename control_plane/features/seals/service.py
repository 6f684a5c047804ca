"""Sealing the log, and handing the seals out to be kept elsewhere."""

from control_plane.domain.errors import Conflict
from control_plane.domain.keys import Key
from control_plane.domain.paging import Page, Paging
from control_plane.domain.seals import Seal, Signer
from control_plane.gateway import Service
from trace_store import log, seals
from trace_store.tx import Tx

_EVENTS_A_SEAL = 10_000


class Seals(Service):
    async def catch_up(self) -> None:
        """Seal all that has been committed, if there is a key to do it with."""
        if signer := self._gateway.settings.signer:
            target = await self._store.read(log.head)
            while await self._store.write(lambda tx: self._seal(tx, signer, target)):
                pass

    async def seal_now(self, caller: Key) -> None:
        caller.require()
        caller.require_unpinned("make seals")
        if self._gateway.settings.signer is None:
            raise Conflict("This gateway has no key to seal with. Set ESCLUSA_SEAL_KEY.")
        await self.catch_up()

    async def list(self, caller: Key, paging: Paging) -> Page[Seal]:
        caller.require("auditor")
        caller.require_unpinned("read seals, which name every tenant's runs")
        after = paging.after_number() or 0
        found = await self._store.read(lambda tx: [*seals.past(tx, after, paging.limit + 1)])
        items, cursor = paging.cut(found, lambda seal: [str(seal.says.last_position)])
        return Page[Seal](items=items, next_cursor=cursor)

    def _seal(self, tx: Tx, signer: Signer, target: int) -> bool:
        previous = seals.lock_last(tx)
        sealed = previous.says.last_position if previous else 0
        if (last := min(target, sealed + _EVENTS_A_SEAL)) <= sealed:
            return False
        events = seals.events_in(tx, sealed + 1, last)
        seals.add(tx, signer.seal(previous, last, events, self._gateway.now()))
        return True
