"""Signing in and out."""

import hmac
from contextlib import suppress

from fastapi import APIRouter, Request, Response

from control_plane.authentication import Authenticator
from control_plane.console import cookie, forms
from control_plane.console.links import inside, link
from control_plane.console.rendering import render
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visiting, gateway_of
from control_plane.domain.errors import Forbidden, Unauthenticated

router = APIRouter(route_class=PageRoute)

_UNSENT = "Your login had ended, so what you just sent was not done. Sign in, and send it again."


@router.get("/login")
async def login(request: Request) -> Response:
    return await _form(request, mistake=_UNSENT if "unsent" in request.query_params else None)


@router.post("/login")
async def sign_in(request: Request) -> Response:
    gateway = gateway_of(request)
    form = await forms.fields(request)
    proof = gateway[Authenticator].proof(form.get("key", "").strip())
    try:
        _require_own_login(request, form.get("csrf", ""), proof)
        key = await gateway[Authenticator].proven_by(proof)
        key.require("approver", "auditor")
    except Unauthenticated as refusal:
        return await _form(request, 401, str(refusal))
    except Forbidden as refusal:
        return await _form(request, 403, str(refusal))
    return cookie.put(request, redirect(_next(request)), cookie.issue(gateway, proof))


@router.post("/logout")
async def sign_out(visit: Visiting) -> Response:
    return cookie.put(visit.request, redirect(link("/login")), cookie.anonymous())


def _require_own_login(request: Request, token: str, proof: str) -> None:
    """Signing in in another tab changes the cookie, and so outdates this form's token."""
    gateway = gateway_of(request)
    if request.headers.get("sec-fetch-site") == "same-origin":
        return
    with suppress(Unauthenticated):  # over plain HTTP, a browser does not send that header
        if hmac.compare_digest(cookie.proof_in(gateway, cookie.of(request)), proof):
            return
    cookie.require_own_form(gateway, request, token)


async def _form(request: Request, status: int = 200, mistake: str | None = None) -> Response:
    held = cookie.of(request) or cookie.anonymous()
    csrf = cookie.form_token(gateway_of(request), held)
    page = await render(
        "login.html", status, visit=None, csrf=csrf, next=_next(request), mistake=mistake
    )
    return page if cookie.of(request) else cookie.put(request, page, held)


def _next(request: Request) -> str:
    return inside(request.query_params.get("next", ""))
