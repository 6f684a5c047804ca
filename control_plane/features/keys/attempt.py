"""One trip to the provider and back.

The server keeps nothing, so any replica can finish it. The browser that set out holds a cookie for
each attempt, and the attempt's state, nonce and PKCE verifier are all derived from that cookie.
"""

import hmac
import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, unquote

from fastapi import Request, Response

from control_plane.console import cookie
from control_plane.console.links import ROOT, link
from control_plane.console.visit import gateway_of
from control_plane.domain.errors import Unauthenticated
from control_plane.domain.keys import Person
from control_plane.domain.text import clip
from control_plane.people import People

if TYPE_CHECKING:
    from control_plane.adapters.oidc.code_flow import CodeFlow

_CALLBACK = link("/callback")
_LIFETIME = timedelta(minutes=15)
_LONGEST_ADDRESS = 2000


@dataclass(frozen=True)
class Attempt:
    request: Request
    held: str
    """A secret, an expiry, and the page that was asked for."""

    @classmethod
    def begin(cls, request: Request, page: str) -> Self:
        expiry, page = int((gateway_of(request).now() + _LIFETIME).timestamp()), quote(page, "")
        page = page if len(page) <= _LONGEST_ADDRESS else quote(ROOT, "")
        return cls(request, f"{secrets.token_hex(32)}.{expiry}.{page}")

    @classmethod
    def resume(cls, request: Request) -> Self | None:
        """The one that the provider's answer names, if this browser began it."""
        state = request.query_params.get("state", "")
        attempt = cls(request, request.cookies.get(_cookie_name(state), ""))
        return attempt if hmac.compare_digest(state.encode(), attempt._state.encode()) else None

    @property
    def page(self) -> str:
        return unquote(self.held.split(".", 2)[2])

    async def address(self, afresh: bool) -> str:
        return await self._flow().address(afresh)

    async def finish(self) -> Person:
        gateway, answer = gateway_of(self.request), self.request.query_params
        people, now = gateway[People], gateway.now()
        if now.timestamp() >= int(self.held.split(".")[1]):
            raise Unauthenticated("This sign-in took too long. Try again.")
        if not answer.get("code"):
            why = clip(answer.get("error_description") or answer.get("error", "no code"), 300)
            raise Unauthenticated(f"The provider did not sign you in: {why}")
        issuer = (await people.provider.metadata()).issuer
        if answer.get("iss", issuer) != issuer:
            raise Unauthenticated(f"This answer is not from {issuer}.")
        claims = await self._flow().redeem(answer["code"], now.timestamp())
        return people.named_in(claims, now + gateway.settings.oidc_login_lifetime)

    def keep(self, response: Response) -> Response:
        name = _cookie_name(self._state)
        return cookie.put(self.request, response, self.held, name, _CALLBACK, _LIFETIME)

    def forget(self, response: Response) -> Response:
        response.delete_cookie(_cookie_name(self._state), _CALLBACK)
        return response

    @property
    def _state(self) -> str:
        return self._derived("state")

    def _derived(self, what: str) -> str:
        return gateway_of(self.request)[People].sign(f"sign-in {what}", self.held)

    def _flow(self) -> "CodeFlow":
        from control_plane.adapters.oidc.code_flow import CodeFlow  # its libraries are heavy

        gateway, secure = gateway_of(self.request), cookie.is_secure(self.request)
        origin = gateway.settings.origin or f"http{'s' * secure}://{self.request.url.netloc}"
        return CodeFlow(
            gateway[People].provider,
            gateway.settings,
            redirect_uri=origin + _CALLBACK,
            state=self._state,
            nonce=self._derived("nonce"),
            verifier=self._derived("verifier"),
        )


def _cookie_name(state: str) -> str:
    return f"esclusa_signin_{state[:12]}"
