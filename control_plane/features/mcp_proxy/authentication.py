"""The proxy as an OAuth resource server: whose token a request carries."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from mcp.server import Server
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from control_plane.adapters.oidc.address import Address
from control_plane.adapters.oidc.claims import Claims, granted
from control_plane.adapters.oidc.provider import Provider
from control_plane.adapters.oidc.settings import Rules
from control_plane.domain.errors import Forbidden, Invalid, Unauthenticated, Unavailable
from control_plane.features.mcp_proxy.runs import Identity, SignedIn

_USUAL_ROLE_CLAIMS = ("roles", "groups")


class _Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ESCLUSA_OIDC_", env_ignore_empty=True, str_strip_whitespace=True
    )

    issuer: Address
    audience: str | None = None
    roles: Rules = []


class Authentication:
    """A `TokenVerifier` for the SDK, which serves the metadata and ties a session to its user."""

    def __init__(
        self, url: str, scopes: Sequence[str], role_claims: Sequence[str], pins: Identity
    ) -> None:
        self._settings = _read_settings()
        self._provider = Provider(self._settings.issuer)
        self._audiences = list(filter(None, [url, self._settings.audience]))
        self._role_claims, self._pins = role_claims or _USUAL_ROLE_CLAIMS, pins
        self._published = AuthSettings.model_validate(
            {
                "issuer_url": self._settings.issuer,
                "resource_server_url": url,
                "scopes_supported": scopes or None,
                "validate_token_resource": False,  # the provider checks the audience
            }
        )

    def app(self, proxy: Server[Any], security: TransportSecuritySettings) -> ASGIApp:
        app = proxy.streamable_http_app(
            transport_security=security, auth=self._published, token_verifier=self
        )
        app.add_middleware(_answering_refusals)
        return app

    async def verify_token(self, token: str) -> AccessToken | None:
        """The token itself is not kept, so nothing can pass it on."""
        for audience in self._audiences:
            with suppress(Unauthenticated):
                claims = await self._provider.access_token(token, audience)
                return SignedIn(
                    token="",
                    client_id=[*claims.values("client_id"), *claims.values("azp"), ""][0],
                    scopes=[],
                    subject=claims.subject,
                    identity=self._identity(claims),
                )
        return None

    def _identity(self, claims: Claims) -> Identity:
        tenant, agent = self._pins.tenant, self._pins.agent
        if self._settings.roles:
            if not (grant := granted(self._settings.roles, claims)):
                raise Forbidden("No rule in ESCLUSA_OIDC_ROLES lets you in. Ask an administrator.")
            tenant, agent = _agreed(tenant, grant.tenant_id), _agreed(agent, grant.agent)
        roles = {role for name in self._role_claims for role in claims.values(name)}
        return Identity(claims.subject, tuple(sorted(roles)), tenant, agent)


def _answering_refusals(app: ASGIApp) -> ASGIApp:
    """These are no 401s, since signing in again would not help."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except (Forbidden, Unavailable) as refusal:
            is_final = isinstance(refusal, Forbidden)
            status, error = (403, "access_denied") if is_final else (503, "temporarily_unavailable")
            body = {"error": error, "error_description": str(refusal)}
            await JSONResponse(body, status)(scope, receive, send)

    return answer


def _agreed(served: str | None, mapped: str | None) -> str | None:
    if served and mapped and served != mapped:
        raise Forbidden("This proxy serves another tenant or agent than yours.")
    return served or mapped


def _read_settings() -> _Settings:
    try:
        return _Settings()
    except ValidationError as refusal:
        error = refusal.errors()[0]
        is_missing = error["type"] == "missing"
        why = "--authenticate needs it" if is_missing else error["msg"]
        name = f"ESCLUSA_OIDC_{str(error['loc'][0]).upper()}"
        raise Invalid(name, why.removeprefix("Value error, ")) from None
