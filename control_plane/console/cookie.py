"""The login cookie, and the token that ties a form to it.

Both are signed under the store's key, so every replica accepts them and none has to keep them.
The signature holds a login to its expiry. What signs it in is the proof of a key or of a person,
inside it.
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
_LARGEST = 4000


def anonymous() -> str:
    """Proves nothing. It gives the login form a cookie to be tied to."""
    return secrets.token_hex(16)


def issue(gateway: Gateway, request: Request, key_id: str, proof: str) -> str:
    """Whoever signs in again keeps their form token, so that their other tabs go on working."""
    held = of(request)
    is_back = _is_signed(gateway, held) and _session(held).startswith(key_id)
    session = _session(held) if is_back else key_id + anonymous()
    claim = f"{proof}.{int((gateway.now() + LIFETIME).timestamp())}.{session}"
    cookie = f"{claim}.{gateway.digest('console login', claim)}"
    if len(cookie) > _LARGEST:
        raise Forbidden("Your names and roles are more than a browser's cookie can hold.")
    return cookie


def proof_in(gateway: Gateway, cookie: str) -> str:
    if not _is_signed(gateway, cookie):
        raise Unauthenticated("Sign in first.")
    proof, expiry, *_ = cookie.split(".")
    if gateway.now().timestamp() >= int(expiry):
        raise Unauthenticated("This login has expired.")
    return proof


def form_token(gateway: Gateway, cookie: str) -> str:
    return gateway.digest("console form", _session(cookie))


def require_own_form(gateway: Gateway, request: Request, token: str) -> None:
    cookie = of(request)
    # A sibling host or port can plant a cookie whose token it knows, but cannot forge this header.
    from_here = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    if not (cookie and from_here and _same(token, form_token(gateway, cookie))):
        raise Forbidden("This form is out of date, or is not the console's. Reload it and retry.")


def of(request: Request) -> str:
    return request.cookies.get(NAME, "")


def is_secure(request: Request) -> bool:
    return "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))


def put(
    request: Request,
    response: Response,
    cookie: str,
    name: str = NAME,
    path: str = ROOT,
    lifetime: timedelta = LIFETIME,
) -> Response:
    response.set_cookie(
        name,
        cookie,
        max_age=int(lifetime.total_seconds()),
        path=path,
        secure=is_secure(request),
        httponly=True,
        samesite="lax",  # a link from a chat or a pager must arrive signed in
    )
    return response


def _session(cookie: str) -> str:
    return cookie.split(".")[2] if cookie.count(".") == 3 else cookie


def _is_signed(gateway: Gateway, cookie: str) -> bool:
    claim, _, signature = cookie.rpartition(".")
    return _same(signature, gateway.digest("console login", claim))


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())
