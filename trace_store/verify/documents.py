"""The stored documents: are they the ones that the recorded acts left?"""

from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import select

from control_plane.domain.digests import Digester
from control_plane.domain.events import DocumentRemoved, DocumentStored
from control_plane.features.documents.model import Document
from trace_store import documents, settings
from trace_store import tables as t
from trace_store.documents import DocumentKey
from trace_store.tx import Row, Tx
from trace_store.verify.acts import recorded_acts
from trace_store.verify.findings import Damage


def check_documents(tx: Tx) -> Iterator[Damage]:
    recorded, digest = _recorded(tx), settings.stored_digester(tx)
    for row in tx.stream(select(t.documents)):
        key = (row.tenant_id, row.source)
        if recorded.pop(key, "no act") != (digest and _digest_of(tx, row, digest)):
            yield _changed(key)
    yield from map(_changed, recorded)


def _recorded(tx: Tx) -> dict[DocumentKey, str]:
    found = {}
    for event in recorded_acts(tx, DocumentStored, DocumentRemoved):
        if isinstance(act := event.body, DocumentStored):
            found[event.tenant_id, act.source] = act.digest
        elif isinstance(act, DocumentRemoved):
            found.pop((event.tenant_id, act.source), None)
    return found


def _digest_of(tx: Tx, row: Row, digest: Digester) -> str | None:
    with suppress(ValueError):
        content = documents.content(tx, (row.tenant_id, row.source))
        return Document.model_validate_json(row.state).digest(content, digest)
    return None


def _changed(key: DocumentKey) -> Damage:
    problem = f"the document {key[1]} was changed without a recorded act"
    return Damage(tenant_id=key[0] or None, problem=problem)
