"""A provider's addresses and keys, and the tokens that it signs.

Nothing is fetched until a token needs it, so a provider that is down stops nothing else.
"""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from joserfc import errors, jws, jwt
from joserfc.jwk import KeySet
from pydantic import BaseModel

from control_plane.adapters.oidc.address import Address
from control_plane.adapters.oidc.claims import Claims
from control_plane.domain.errors import Unauthenticated, Unavailable
from control_plane.domain.model import JsonObject
from control_plane.domain.text import clip

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 5
_SECONDS_BETWEEN_FETCHES = 1
_FRESH_SECONDS = 300
_USABLE_SECONDS = 3600
_CLOCK_SKEW_SECONDS = 60

_ASYMMETRIC = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_SIGNATURES = jws.JWSRegistry(
    algorithms=[*_ASYMMETRIC, "EdDSA", "Ed25519"], strict_check_header=False
)


class Metadata(BaseModel):
    issuer: str
    jwks_uri: Address
    authorization_endpoint: Address | None = None
    token_endpoint: Address | None = None
    userinfo_endpoint: Address | None = None
    scopes_supported: list[str] = []
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


@dataclass(frozen=True)
class _Published:
    metadata: Metadata
    keys: KeySet
    fetched_at: float


class Provider:
    """Raises `Unauthenticated` for a bad token, and `Unavailable` when it cannot tell."""

    def __init__(self, issuer: str) -> None:
        self.issuer = issuer
        self.tls = httpx2.create_ssl_context()
        self._published: _Published | None = None
        self._fetching: asyncio.Task[_Published | Unavailable] | None = None
        self._tried_at = -math.inf

    async def metadata(self) -> Metadata:
        return (await self._current()).metadata

    async def access_token(self, text: str, audience: str, now: float | None = None) -> Claims:
        token = await self.verified(text, audience, time.time() if now is None else now)
        if not _is_for_access(token):
            raise Unauthenticated("This is an ID token or the like. Send an access token.")
        return Claims(token.claims)

    async def verified(self, text: str, audience: str, now: float) -> jwt.Token:
        try:
            token, issuer = await self._signed(text)
            jwt.JWTClaimsRegistry(
                now=int(now),
                leeway=_CLOCK_SKEW_SECONDS,
                iss={"essential": True, "value": issuer},
                aud={"essential": True, "value": audience},
                sub={"essential": True},
                exp={"essential": True},
            ).validate(token.claims)
            if token.claims["exp"] <= now:  # the leeway is for a token that is not valid yet
                raise errors.ExpiredTokenError("exp")
        except errors.ExpiredTokenError:
            raise Unauthenticated("This token has expired. Get a new one.") from None
        except errors.ClaimError as error:
            wrong = {"iss": f"from {self.issuer}", "aud": f"for the audience {audience}"}
            why = wrong.get(error.claim, f"valid: its claim {error.claim} is missing or wrong")
            raise Unauthenticated(f"This token is not {why}.") from None
        except (errors.JoseError, ValueError, TypeError, RecursionError):
            raise Unauthenticated(f"This is not a token that {self.issuer} signed.") from None
        return token

    @asynccontextmanager
    async def answering(self) -> AsyncIterator[None]:
        """Around requests to the provider. Bounds their time, and says what went wrong."""
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                yield
        except (TimeoutError, httpx2.HTTPError, ValueError, KeyError, errors.JoseError) as error:
            cause = clip(" ".join(str(error).split()), 300) or "it did not answer in time"
            log.warning("The sign-in provider %s failed: %s", self.issuer, cause)
            raise Unavailable(f"The sign-in provider {self.issuer} failed: {cause}") from None

    async def _signed(self, text: str) -> tuple[jwt.Token, str]:
        _SIGNATURES.check_header(header := jws.extract_compact(text.encode()).headers())
        _SIGNATURES.get_alg(header["alg"])
        before, published = self._published, await self._current()
        known = [None, *(key.kid for key in published.keys)]  # a lone key needs no id
        if published is before and header.get("kid") not in known:
            published = await self._fetched()
        return jwt.decode(text, published.keys, registry=_SIGNATURES), published.metadata.issuer

    async def _current(self) -> _Published:
        known = self._published
        if not known or (age := time.monotonic() - known.fetched_at) > _USABLE_SECONDS:
            return await self._fetched()
        if age > _FRESH_SECONDS:
            self._fetch_soon()
        return known

    async def _fetched(self) -> _Published:
        outcome = await asyncio.shield(self._fetch_soon())
        if isinstance(outcome, Unavailable):
            raise Unavailable(str(outcome))
        return outcome

    def _fetch_soon(self) -> "asyncio.Task[_Published | Unavailable]":
        """Callers share a fetch, and fetches are spaced, so made-up key ids cannot flood it."""
        if not self._fetching or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> _Published | Unavailable:
        await asyncio.sleep(max(0, self._tried_at + _SECONDS_BETWEEN_FETCHES - time.monotonic()))
        self._tried_at, root = time.monotonic(), self.issuer.rstrip("/")
        try:
            async with self.answering(), httpx2.AsyncClient(verify=self.tls) as http:
                metadata = Metadata.model_validate(
                    await _get(http, f"{root}/.well-known/openid-configuration")
                )
                if metadata.issuer.rstrip("/") != root:
                    raise ValueError(f"it calls itself {metadata.issuer}")
                keys = KeySet.import_key_set(await _get(http, metadata.jwks_uri))
        except Unavailable as failure:
            return failure
        self._published = _Published(metadata, keys, time.monotonic())
        return self._published


async def _get(http: httpx2.AsyncClient, address: str) -> Any:
    response = await http.get(address)
    if not response.is_success:
        raise ValueError(f"{address} answered {response.status_code}")
    return response.json()


def _is_for_access(token: jwt.Token) -> bool:
    """Few providers mark access tokens as RFC 9068 asks, so the marks of an ID token count too."""
    kind = token.header.get("typ", "JWT").lower().removeprefix("application/")
    claims: JsonObject = token.claims
    if said := claims.get("token_use") or claims.get("typ"):  # Cognito and Keycloak
        return said in ("access", "Bearer")
    return kind == "at+jwt" or (kind == "jwt" and not {"nonce", "at_hash", "c_hash"} & set(claims))
