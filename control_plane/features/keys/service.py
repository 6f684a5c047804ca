"""Making, checking and revoking API keys."""

import secrets
from typing import Annotated

from pydantic import Field

from control_plane.domain.errors import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from control_plane.domain.events import KeyCreated, KeyRevoked
from control_plane.domain.keys import IssuedKey, Key, Reach, Role
from control_plane.domain.model import Written
from control_plane.domain.text import Name, Text
from control_plane.gateway import Backend, new_id
from trace_store import keys, log, settings
from trace_store.tx import Tx


class NewKey(Written):
    name: Name
    """Who holds it. Approvals and admin acts are recorded under this name."""
    role: Role
    tenant_id: Name | None = None
    """Pins the key to one tenant."""
    agent: Name | None = None
    """Pins the key to one agent."""
    approver_roles: Annotated[list[Name], Field(max_length=100)] = []
    """The roles that it may approve for."""
    reason: Text = ""


class Keys:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._seen: dict[str, Key] = {}

    async def authenticate(self, secret: str) -> Key:
        return await self.proven_by(self.proof(secret))

    async def recognise(self, secret: str) -> Key:
        """May miss a revocation. For decisions, which check the key again as they commit."""
        proof = self.proof(secret)
        return self._seen.get(proof) or await self.proven_by(proof)

    def proof(self, secret: str) -> str:
        """Shows that the secret was known, without giving it away. The store has only its digest,
        so it cannot be made from a backup."""
        return self._backend.digest("api key", secret)

    async def proven_by(self, proof: str) -> Key:
        digest = self._digest(proof)
        key = await self._backend.store.read(lambda tx: keys.by_secret(tx, digest))
        if key is None or key.revoked_at:
            self._seen.pop(proof, None)
            raise Unauthenticated("This key is not known, or has been revoked.")
        self._seen[proof] = key
        return key

    async def require_valid(self, key: Key) -> None:
        """For an answer that streams on, long after its key was checked."""
        if not await self._backend.store.read(lambda tx: keys.still_valid(tx, [key])):
            raise Unauthenticated("This key has been revoked.")

    async def create(self, caller: Key, wanted: NewKey) -> IssuedKey:
        caller.require()
        reach = caller.reach(wanted.tenant_id)
        if caller.agent and wanted.agent not in (None, caller.agent):
            raise Forbidden(f"This key is pinned to {caller.agent}, and so are the keys it makes.")
        if wanted.approver_roles and wanted.role not in ("approver", "admin"):
            raise Invalid("approverRoles", "only a key with the role approver or admin approves")
        mask, secret = self._backend.mask, _new_secret()
        key = Key(
            id=f"key_{new_id()[:16]}",
            name=mask(wanted.name),
            role=wanted.role,
            tenant_id=reach.tenant_id and mask(reach.tenant_id),
            agent=caller.agent or (wanted.agent and mask(wanted.agent)),
            approver_roles=[mask(role) for role in wanted.approver_roles],
            created_at=self._backend.now(),
        )
        act = KeyCreated(**self._backend.act_by(caller, wanted.reason), key=key)
        await self._backend.store.write(lambda tx: self._add(tx, act, secret))
        return IssuedKey(**dict(key), key=secret)

    async def list(self, caller: Key) -> list[Key]:
        caller.require("auditor")
        return await self._backend.store.read(lambda tx: keys.within(tx, caller.reach()))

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
            now = self._backend.now()
            key = key.model_copy(update={"revoked_at": now})
            keys.update(tx, key)
            act = KeyRevoked(**self._backend.act_by(caller, reason), key=key)
            log.append_acts(tx, key.tenant_id, now, act)

        await self._backend.store.write(write)

    async def ensure_admin(self, configured: str | None) -> str | None:
        """Add the configured admin key if it is new. Returns a secret only if one was generated."""
        secret = configured or _new_secret()
        digest = self._digest(self.proof(secret))

        def write(tx: Tx) -> str | None:
            settings.lock(tx)
            if keys.by_secret(tx, digest) if configured else keys.within(tx, Reach()):
                return None
            now = self._backend.now()
            key = Key(id=f"key_{new_id()[:16]}", name="admin", role="admin", created_at=now)
            self._add(tx, KeyCreated(by="esclusa serve", key=key), secret)
            return None if configured else secret

        return await self._backend.store.write(write)

    def _add(self, tx: Tx, act: KeyCreated, secret: str) -> None:
        keys.add(tx, act.key, self._digest(self.proof(secret)))
        log.append_acts(tx, act.key.tenant_id, act.key.created_at, act)

    def _digest(self, proof: str) -> str:
        return self._backend.digest("api key proof", proof)


def _new_secret() -> str:
    return f"esk_{secrets.token_urlsafe(32)}"


def _is_root(key: Key) -> bool:
    return key.role == "admin" and not (key.tenant_id or key.agent or key.revoked_at)
