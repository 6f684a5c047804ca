"""The login cookie, and the token that ties a form to it.

Both are signed under the store's key, so every replica accepts them and none has to keep them.
The signature holds a login to its expiry. What signs it in is the proof of a key, inside it.
"""

import hmac
import secrets
from datetime import timedelta

from fastapi import Request, Response

from control_plane.console.links import ROOT
from control_plane.domain.errors import Forbidden, Unauthenticated
from control_plane.gateway import Gateway

NAME = "esclusa_console"
LIFETIME = timedelta(hours=12)


def anonymous() -> str:
    """Proves nothing. It gives the login form a cookie to be tied to."""
    return secrets.token_hex(16)


def issue(gateway: Gateway, proof: str) -> str:
    claim = f"{proof}.{int((gateway.now() + LIFETIME).timestamp())}.{anonymous()}"
    return f"{claim}.{gateway.digest('console login', claim)}"


def proof_in(gateway: Gateway, cookie: str) -> str:
    claim, _, signature = cookie.rpartition(".")
    if not _same(signature, gateway.digest("console login", claim)):
        raise Unauthenticated("Sign in first.")
    proof, expiry, _ = claim.split(".")
    if gateway.now().timestamp() >= int(expiry):
        raise Unauthenticated("This login has expired.")
    return proof


def form_token(gateway: Gateway, cookie: str) -> str:
    return gateway.digest("console form", cookie)


def require_own_form(gateway: Gateway, request: Request, token: str) -> None:
    cookie = of(request)
    # A sibling host or port can plant a cookie whose token it knows, but cannot forge this header.
    from_here = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    if not (cookie and from_here and _same(token, form_token(gateway, cookie))):
        raise Forbidden("This form is out of date, or is not the console's. Reload it and retry.")


def of(request: Request) -> str:
    return request.cookies.get(NAME, "")


def put(request: Request, response: Response, cookie: str) -> Response:
    response.set_cookie(
        NAME,
        cookie,
        max_age=int(LIFETIME.total_seconds()),
        path=ROOT,
        secure="https" in (request.url.scheme, request.headers.get("x-forwarded-proto")),
        httponly=True,
        samesite="lax",  # a link from a chat or a pager must arrive signed in
    )
    return response


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())
