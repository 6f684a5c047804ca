"""API keys. Only a digest of each secret is kept."""

from functools import lru_cache

from sqlalchemy import select

from control_plane.domain.keys import Key, Reach
from trace_store.tables import api_keys
from trace_store.tx import Tx


def add(tx: Tx, key: Key, secret_digest: str) -> None:
    row = {"tenant_id": key.tenant_id or "", "id": key.id, "secret_digest": secret_digest}
    tx.insert(api_keys, [row | {"state": key.model_dump_json()}])


def update(tx: Tx, key: Key) -> None:
    tx.run(api_keys.update().where(api_keys.c.id == key.id).values(state=key.model_dump_json()))


def by_secret(tx: Tx, secret_digest: str) -> Key | None:
    found = tx.lookup(api_keys, [(secret_digest,)], by=("secret_digest",))
    return Key.model_validate_json(found[0].state) if found else None


def probe_for(key: Key) -> tuple[str, ...]:
    return "key", key.tenant_id or "", key.id


@lru_cache(maxsize=1024)  # every decision reads its key again
def valid(state: str) -> Key | None:
    """The key that a probe found, unless it is revoked."""
    key = Key.model_validate_json(state) if state else None
    return None if key is None or key.revoked_at else key


def within(tx: Tx, reach: Reach) -> list[Key]:
    query = select(api_keys.c.state)
    if reach.tenant_id:
        query = query.where(api_keys.c.tenant_id == reach.tenant_id)
    found = (Key.model_validate_json(row.state) for row in tx.all(query))
    return sorted((k for k in found if reach.agent in (None, k.agent)), key=lambda k: k.created_at)
