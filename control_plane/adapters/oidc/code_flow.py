"""Signing someone in by the authorization code flow, with PKCE."""

from dataclasses import dataclass

from authlib.integrations.httpx_client import AsyncOAuth2Client, OAuthError

from control_plane.adapters.oidc.claims import Claims
from control_plane.adapters.oidc.provider import Metadata, Provider
from control_plane.adapters.oidc.settings import OidcSettings
from control_plane.domain.errors import Unauthenticated, Unavailable
from control_plane.domain.model import JsonObject


@dataclass(frozen=True)
class CodeFlow:
    """One attempt. Its two halves may run on different replicas."""

    provider: Provider
    settings: OidcSettings
    redirect_uri: str
    state: str
    nonce: str
    verifier: str

    async def address(self, afresh: bool) -> str:
        """Where to send the browser. `afresh` asks who it is even if the provider remembers."""
        metadata = await self.provider.metadata()
        if not (metadata.authorization_endpoint and metadata.token_endpoint):
            raise Unavailable(f"{metadata.issuer} offers no sign-in by authorization code.")
        usual = "openid email profile" + (" groups" * ("groups" in metadata.scopes_supported))
        scopes = dict.fromkeys(["openid", *(self.settings.oidc_scopes or usual).split()])
        async with self._client(metadata) as client:
            address, _ = client.create_authorization_url(
                metadata.authorization_endpoint,
                self.state,
                self.verifier,
                scope=" ".join(scopes),
                nonce=self.nonce,
                prompt="login" if afresh else None,
            )
        return address

    async def redeem(self, code: str, now: float) -> Claims:
        metadata, client_id = await self.provider.metadata(), str(self.settings.oidc_client_id)
        async with self.provider.answering(), self._client(metadata) as client:
            try:
                tokens = await client.fetch_token(
                    metadata.token_endpoint, code=code, code_verifier=self.verifier
                )
            except OAuthError as error:
                raise Unauthenticated(f"The provider refused this sign-in: {error}") from None
            id_token, more = str(tokens["id_token"]), await _userinfo(client, metadata)
        claims = (await self.provider.verified(id_token, client_id, now)).claims
        if (claims.get("nonce"), claims.get("azp", client_id)) != (self.nonce, client_id):
            raise Unauthenticated("The provider's answer belongs to another sign-in.")
        return Claims(more | claims if more.get("sub") == claims["sub"] else claims)

    def _client(self, metadata: Metadata) -> AsyncOAuth2Client:
        secret, methods = (
            self.settings.oidc_client_secret,
            metadata.token_endpoint_auth_methods_supported,
        )
        method = "client_secret_basic" if "client_secret_basic" in methods else "client_secret_post"
        return AsyncOAuth2Client(
            self.settings.oidc_client_id,
            secret and secret.get_secret_value(),
            token_endpoint_auth_method=method,
            redirect_uri=self.redirect_uri,
            code_challenge_method="S256",
            leeway=0,
            verify=self.provider.tls,
        )


async def _userinfo(client: AsyncOAuth2Client, metadata: Metadata) -> JsonObject:
    """Some providers give groups and the address only here. Others refuse the token here."""
    if not metadata.userinfo_endpoint:
        return {}
    response = await client.get(metadata.userinfo_endpoint)
    return {} if response.is_client_error else dict(response.raise_for_status().json())
