"""People, as the company's provider vouches for them."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from datetime import datetime, timedelta

from control_plane.adapters.oidc.claims import Claims, granted
from control_plane.domain.errors import Forbidden, Unauthenticated, Unavailable
from control_plane.domain.keys import Person
from control_plane.domain.text import clip
from control_plane.gateway import Gateway, Service

PROOF_PREFIX = "person~"
_LONGEST_STREAM_SECONDS = 12 * 3600


class People(Service):
    """Only for a gateway that has an issuer."""

    def __init__(self, gateway: Gateway) -> None:
        from control_plane.adapters.oidc.provider import Provider  # its libraries are heavy

        super().__init__(gateway)
        self._settings = gateway.settings
        self.provider = Provider(str(gateway.settings.oidc_issuer))

    async def look_up_provider(self) -> None:
        """So that a wrong issuer is in the log before anyone tries to sign in."""
        with suppress(Unavailable):
            await self.provider.metadata()

    async def bearing(self, token: str, audience: str) -> Person:
        now = self._gateway.now()
        claims = await self.provider.access_token(token, audience, now.timestamp())
        until = min(claims.all["exp"], now.timestamp() + _LONGEST_STREAM_SECONDS)
        return self.named_in(claims, now + timedelta(seconds=until - now.timestamp()))

    def named_in(self, claims: Claims, until: datetime) -> Person:
        mask, name = self._gateway.mask, self._gateway.mask(clip(claims.name, 200))
        if (grant := granted(self._settings.oidc_roles, claims)) is None:
            raise Forbidden(
                f"The provider knows you as {name}, but you have no role in Esclusa. Ask an admin "
                "to add you to a group that has one (the setting ESCLUSA_OIDC_ROLES)."
            )
        # Steps record the id, and erasure keeps it, so it must not spell out who this is.
        digest = self._gateway.digest("person", self.provider.issuer.rstrip("/"), claims.subject)
        return Person(
            id=f"person_{digest[:16]}",
            name=name,
            aliases=list(map(mask, claims.aliases)),  # as a run's user is
            role=grant.role,
            tenant_id=grant.tenant_id and mask(grant.tenant_id),
            agent=grant.agent and mask(grant.agent),
            approver_roles=list(map(mask, grant.approver_roles)),
            created_at=self._gateway.now(),
            expires_at=until,
        )

    def proof(self, person: Person) -> str:
        """What a login's cookie holds in place of a key's proof."""
        said = urlsafe_b64encode(person.model_dump_json().encode()).decode().rstrip("=")
        return f"{PROOF_PREFIX}{said}~{self.sign('person', said)}"

    def proven_by(self, proof: str) -> Person:
        said, _, signature = proof.removeprefix(PROOF_PREFIX).partition("~")
        if not hmac.compare_digest(signature.encode(), self.sign("person", said).encode()):
            raise Unauthenticated("The settings of sign-in have changed. Sign in again.")
        return Person.model_validate_json(urlsafe_b64decode(f"{said}=="))

    def sign(self, purpose: str, *parts: str) -> str:
        """Under the client's secret too, so that a copy of the database cannot make a login, and
        under the mapping, so that no login outlasts the rules that it was given by."""
        settings, secret = self._settings, self._settings.oidc_client_secret
        if not secret:
            raise Unauthenticated("Sign-in to the console is not set up.")
        rules = [rule.to_json() for rule in settings.oidc_roles]
        return self._gateway.digest(
            purpose, secret.get_secret_value(), settings.oidc_issuer, rules, *parts
        )
