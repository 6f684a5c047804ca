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
from control_plane.domain.errors import Forbidden, NotFound, Refusal, Unauthenticated, Unavailable
from control_plane.domain.keys import Key, Person
from control_plane.features.keys.attempt import Attempt
from control_plane.people import People
from control_plane.web.problems import status_of

router = APIRouter(route_class=PageRoute)

_UNSENT = "Your login had ended, so what you just sent was not done. Sign in, and send it again."
_NOT_BEGUN = "This sign-in is out of date, or did not begin in this browser. Try again."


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
        return _signed_in(request, key, proof, _next(request))
    except (Unauthenticated, Forbidden) as refusal:
        return await _form(request, refusal, with_key=True)


@router.get("/login/provider")
async def go_to_provider(request: Request) -> Response:
    """A link, since a form may lead nowhere but here."""
    _require_provider(request)
    attempt = Attempt.begin(request, _next(request))
    try:
        return attempt.keep(redirect(await attempt.address("afresh" in request.query_params)))
    except Unavailable as refusal:
        return await _form(request, refusal, with_key=True)


@router.get("/callback")
async def back_from_provider(request: Request) -> Response:
    _require_provider(request)
    if (attempt := Attempt.resume(request)) is None:
        return await _form(request, Unauthenticated(_NOT_BEGUN))
    page = inside(attempt.page)
    try:
        person = await attempt.finish()
        response = _signed_in(request, person, gateway_of(request)[People].proof(person), page)
    except (Unauthenticated, Forbidden, Unavailable) as refusal:
        response = await _form(request, refusal, next=page, afresh=isinstance(refusal, Forbidden))
    return attempt.forget(response)


@router.post("/logout")
async def sign_out(visit: Visiting) -> Response:
    """The provider may still remember them, so it is told to ask the next comer who they are."""
    login = link("/login", afresh=isinstance(visit.key, Person) and 1)
    return cookie.put(visit.request, redirect(login), cookie.anonymous())


def _signed_in(request: Request, key: Key, proof: str, page: str) -> Response:
    key.require("approver", "auditor")
    login = cookie.issue(gateway_of(request), request, key.id, proof)
    return cookie.put(request, redirect(page), login)


def _require_provider(request: Request) -> None:
    if not gateway_of(request).settings.oidc_client_id:
        raise NotFound("This gateway has no sign-in provider. Sign in with a key.")


def _require_own_login(request: Request, token: str, proof: str) -> None:
    """Signing in in another tab changes the cookie, and so outdates this form's token."""
    gateway = gateway_of(request)
    if request.headers.get("sec-fetch-site") == "same-origin":
        return
    with suppress(Unauthenticated):  # over plain HTTP, a browser does not send that header
        if hmac.compare_digest(cookie.proof_in(gateway, cookie.of(request)), proof):
            return
    cookie.require_own_form(gateway, request, token)


async def _form(request: Request, refusal: Refusal | None = None, **values: object) -> Response:
    gateway, held = gateway_of(request), cookie.of(request) or cookie.anonymous()
    usual: dict[str, object] = {
        "csrf": cookie.form_token(gateway, held),
        "next": _next(request),
        "mistake": refusal and gateway.mask(str(refusal)),
        "has_provider": bool(gateway.settings.oidc_client_id),
        "afresh": "afresh" in request.query_params,
        "with_key": False,
    }
    status = status_of(refusal) if refusal else 200
    page = await render("login.html", status, visit=None, **usual | values)
    return page if cookie.of(request) else cookie.put(request, page, held)


def _next(request: Request) -> str:
    return inside(request.query_params.get("next", ""))
