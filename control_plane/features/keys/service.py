"""Making and revoking API keys."""

import secrets

from control_plane.authentication import Authenticator
from control_plane.domain.errors import Conflict, Forbidden, Invalid, NotFound
from control_plane.domain.events import KeyCreated, KeyRevoked
from control_plane.domain.keys import Key, Reach
from control_plane.features.keys.model import IssuedKey, NewKey
from control_plane.gateway import Service, new_id
from trace_store import keys, log, settings
from trace_store.tx import Tx


class Keys(Service):
    async def create(self, caller: Key, wanted: NewKey) -> IssuedKey:
        caller.require()
        reach = caller.reach(wanted.tenant_id)
        if caller.agent and wanted.agent not in (None, caller.agent):
            raise Forbidden(f"This key is pinned to {caller.agent}, and so are the keys it makes.")
        if wanted.approver_roles and wanted.role not in ("approver", "admin"):
            raise Invalid("approverRoles", "only a key with the role approver or admin approves")
        mask, secret = self._gateway.mask, _new_secret()
        key = Key(
            id=f"key_{new_id()[:16]}",
            name=mask(wanted.name),
            role=wanted.role,
            tenant_id=reach.tenant_id and mask(reach.tenant_id),
            agent=caller.agent or (wanted.agent and mask(wanted.agent)),
            approver_roles=[mask(role) for role in wanted.approver_roles],
            created_at=self._gateway.now(),
        )
        act = KeyCreated(**self._gateway.act_by(caller, wanted.reason), key=key)
        await self._store.urgent_write(lambda tx: self._add(tx, act, secret))
        return IssuedKey(**dict(key), key=secret)

    async def list(self, caller: Key) -> list[Key]:
        caller.require("auditor")
        return await self._store.read(lambda tx: keys.within(tx, caller.reach()))

    async def revoke(self, caller: Key, key_id: str, reason: str) -> None:
        caller.require()

        def write(tx: Tx) -> None:
            settings.lock(tx)
            visible = keys.within(tx, caller.reach())
            key = next((key for key in visible if key.id == key_id), None)
            if key is None:
                raise NotFound(f"There is no key {key_id}.")
            if key.revoked_at:
                return
            if [other for other in visible if _is_root(other)] == [key]:
                raise Conflict("This is the last admin key without a pin. Make another one first.")
            now = self._gateway.now()
            key = key.model_copy(update={"revoked_at": now})
            keys.update(tx, key)
            act = KeyRevoked(**self._gateway.act_by(caller, reason), key=key)
            log.append_acts(tx, key.tenant_id, now, act)

        await self._store.urgent_write(write)

    async def ensure_admin(self, configured: str | None) -> str | None:
        """Add the configured admin key if it is new. Returns a secret only if one was generated."""
        secret = configured or _new_secret()
        digest = self._gateway[Authenticator].stored_digest(secret)

        def write(tx: Tx) -> str | None:
            settings.lock(tx)
            if keys.by_secret(tx, digest) if configured else keys.within(tx, Reach()):
                return None
            now = self._gateway.now()
            key = Key(id=f"key_{new_id()[:16]}", name="admin", role="admin", created_at=now)
            self._add(tx, KeyCreated(by="esclusa serve", key=key), secret)
            return None if configured else secret

        return await self._store.urgent_write(write)

    def _add(self, tx: Tx, act: KeyCreated, secret: str) -> None:
        keys.add(tx, act.key, self._gateway[Authenticator].stored_digest(secret))
        log.append_acts(tx, act.key.tenant_id, act.key.created_at, act)


def _new_secret() -> str:
    return f"esk_{secrets.token_urlsafe(32)}"


def _is_root(key: Key) -> bool:
    return key.role == "admin" and not (key.tenant_id or key.agent or key.revoked_at)
