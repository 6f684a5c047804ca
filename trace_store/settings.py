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
    if (key := get(tx, "digest_key")) is None:
        put(tx, "digest_key", key := secrets.token_hex(32))
    return Digester(bytes.fromhex(key))
