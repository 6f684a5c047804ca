"""Reading the audit log."""

from control_plane.domain.chain import Event
from control_plane.domain.events import Act
from control_plane.domain.keys import Key
from control_plane.domain.paging import Page
from control_plane.features.audit.model import AuditEntry, AuditFilter
from control_plane.gateway import Service
from trace_store import feed, log
from trace_store.tx import Tx


class Audit(Service):
    async def list(self, caller: Key, wanted: AuditFilter) -> Page[AuditEntry]:
        caller.require("auditor")
        reach, before = caller.reach(wanted.tenant_id), wanted.after_number()

        def read(tx: Tx) -> Page[AuditEntry]:
            found = feed.audit(tx, reach, wanted, before)
            events, cursor = wanted.cut(found, lambda event: [str(event.position)])
            return Page[AuditEntry](items=[_entry(tx, e) for e in events], next_cursor=cursor)

        return await self._store.read(read)


def _entry(tx: Tx, event: Event) -> AuditEntry:
    if event.payload is None:
        event = log.chain(tx, event.key)[event.seq - 1]
    act = event.body
    if not isinstance(act, Act):
        act = Act.model_validate_json(event.payload or "")  # of a type from a newer release
    return AuditEntry(
        at=event.at,
        type=event.type,
        by=act.by,
        key_id=act.key_id,
        reason=act.reason,
        tenant_id=event.tenant_id or None,
        run_id=event.run_id or None,
        what=act.model_dump(mode="json", exclude={*Act.model_fields, "stand_ins"}),
    )
