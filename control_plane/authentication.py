"""From a secret to the key that it belongs to, or from an access token to its person."""

from control_plane.domain.errors import Unauthenticated
from control_plane.domain.keys import Key, Person
from control_plane.gateway import Gateway, Service
from control_plane.people import PROOF_PREFIX, People
from trace_store import keys


class Authenticator(Service):
    def __init__(self, gateway: Gateway) -> None:
        super().__init__(gateway)
        self._seen: dict[str, Key] = {}

    async def authenticate(self, secret: str) -> Key:
        audience = self._gateway.settings.oidc_audience
        if audience and secret.startswith("ey") and secret.count(".") == 2:
            return await self._gateway[People].bearing(secret, audience)
        return await self.proven_by(self.proof(secret))

    async def recognise(self, secret: str) -> Key:
        """May miss a revocation. For decisions, which check the key again as they commit."""
        return self._seen.get(self.proof(secret)) or await self.authenticate(secret)

    def proof(self, secret: str) -> str:
        """Shows that the secret was known, without giving it away. The store has only its digest,
        so it cannot be made from a backup."""
        return self._gateway.digest("api key", secret)

    def stored_digest(self, secret: str) -> str:
        return self._digest(self.proof(secret))

    async def proven_by(self, proof: str) -> Key:
        """It takes no connection of its own, so a flood of wrong keys holds up no right one."""
        if proof.startswith(PROOF_PREFIX) and self._gateway.settings.oidc_issuer:
            await self.require_valid(person := self._gateway[People].proven_by(proof))
            return person
        [state] = await self._store.steps.look([("key_by_secret", self._digest(proof))])
        if (key := keys.valid(state)) is None:
            self._seen.pop(proof, None)
            raise Unauthenticated("This key is not known, or has been revoked.")
        self._seen[proof] = key
        return key

    async def require_valid(self, key: Key) -> None:
        """For a login, or an answer that streams on, long after its caller was checked."""
        if isinstance(key, Person):
            if self._gateway.now() >= key.expires_at:
                raise Unauthenticated("This login has expired.")
        elif not keys.valid(*await self._store.steps.look([keys.probe_for(key)])):
            raise Unauthenticated("This key has been revoked.")

    def _digest(self, proof: str) -> str:
        return self._gateway.digest("api key proof", proof)
