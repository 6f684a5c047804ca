"""The few values that all replicas share."""

import secrets

from control_plane.domain.digests import Digester
from trace_store.dialect import Lock
from trace_store.tables import settings
from trace_store.tx import Tx


def get(tx: Tx, name: str) -> str | None:
    return next((row.value for row in tx.lookup(settings, [("", name)])), None)


def put(tx: Tx, name: str, value: str) -> None:
    tx.upsert(settings, [{"tenant_id": "", "name": name, "value": value}])


def lock(tx: Tx, name: str = "settings") -> None:
    """Serialise the rare acts that concern the whole gateway."""
    tx.lock(Lock.GATEWAY, [[name]])


def digester(tx: Tx) -> Digester:
    """Its key is made once, by the first gateway to open the database."""
    lock(tx)
    if (found := stored_digester(tx)) is None:
        found = Digester(secrets.token_bytes(32))
        put(tx, "digest_key", found.key.hex())
    return found


def stored_digester(tx: Tx) -> Digester | None:
    key = get(tx, "digest_key")
    return Digester(bytes.fromhex(key)) if key else None
