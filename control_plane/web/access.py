"""Who is calling, and the parameters that many routes share."""

import time
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Path, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BeforeValidator
from starlette.types import ASGIApp, Receive, Scope, Send

from control_plane.authentication import Authenticator
from control_plane.domain.errors import RateLimited, Unauthenticated
from control_plane.domain.keys import Key
from control_plane.domain.text import Name, Text
from control_plane.gateway import Gateway

bearer = HTTPBearer(
    scheme_name="bearer", description="An API key, or an access token.", auto_error=False
)
_Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]


class RateLimiter:
    """A token bucket for each key, which holds one second's worth."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._buckets: dict[str, tuple[float, float]] = {}

    def admit(self, key: Key) -> Key:
        if self._rate:
            now, capacity = time.monotonic(), max(self._rate, 1)
            tokens, counted_at = self._buckets.get(key.id, (capacity, now))
            tokens = min(capacity, tokens + (now - counted_at) * self._rate)
            if tokens < 1:
                raise RateLimited(f"This key may send {self._rate:g} requests a second. Slow down.")
            self._buckets[key.id] = (tokens - 1, now)
        return key


class EncodedPaths:
    """Routes on the path as it was sent, so that `%2F` in an id is no separator."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["path"] = scope["raw_path"].decode("latin-1")
        await self._app(scope, receive, send)


async def gateway_of(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


async def _caller(request: Request, credentials: _Credentials) -> Key:
    key = await (await gateway_of(request))[Authenticator].authenticate(_secret(credentials))
    return _admitted(request, key)


async def evaluating_caller(request: Request) -> Key:
    key = await (await gateway_of(request))[Authenticator].recognise(_secret(await bearer(request)))
    return _admitted(request, key)


def _secret(credentials: HTTPAuthorizationCredentials | None) -> str:
    if credentials is None:
        raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
    return credentials.credentials


def _admitted(request: Request, key: Key) -> Key:
    limiter: RateLimiter = request.app.state.limiter
    return limiter.admit(key)


Services = Annotated[Gateway, Depends(gateway_of)]
Caller = Annotated[Key, Depends(_caller)]

InPath = Annotated[Name, BeforeValidator(lambda encoded: unquote(encoded))]
TenantId = Annotated[
    Name | None, Query(alias="tenantId", description="For a key that spans tenants.")
]
Because = Annotated[Text, Query(max_length=2000, description="Recorded with the act.")]

RunId = Annotated[InPath, Path(alias="runId", description="Percent-encoded.")]

MemoryId = Annotated[InPath, Path(alias="id")]
