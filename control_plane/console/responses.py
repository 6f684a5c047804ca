"""What holds for every response: its security headers, and that an error is a page."""

import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute

from control_plane.console.links import ROOT, link
from control_plane.console.rendering import render
from control_plane.console.visit import Visit, came_from
from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain import errors
from control_plane.web.problems import status_of

log = logging.getLogger(__name__)

_FORMS_WITH_A_PAGE = (link("/approvals/"), link("/switches/new"))
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def as_page(request: Request) -> Response:
            try:
                response = await handle(request)
            except errors.Unauthenticated:
                response = _to_login(request)
            except errors.Refusal as refusal:
                response = await _error(request, status_of(refusal), mask_text(str(refusal)))
            except Exception:
                log.exception("A page of the console failed.")
                response = await _error(request, 500, "The gateway failed. Its log has the cause.")
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return as_page


def redirect(address: str) -> Response:
    return RedirectResponse(address, HTTPStatus.SEE_OTHER)


def _to_login(request: Request) -> Response:
    wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
    is_post = request.method == "POST"
    if is_post and not wanted.startswith(_FORMS_WITH_A_PAGE):
        wanted = came_from(request) or ROOT
    unsent = is_post and request.url.path != link("/logout")
    return redirect(link("/login", next=wanted != ROOT and wanted, unsent=unsent and 1))


async def _error(request: Request, status: int, cause: str) -> Response:
    said: dict[str, Any] = {"heading": HTTPStatus(status).phrase, "cause": cause}
    said["back"] = came_from(request)
    visit: Visit | None = getattr(request.state, "visit", None)
    said["typed"] = visit.form if visit else {}
    if visit and status < 500:
        with suppress(errors.Unavailable):
            return await visit.page("error.html", status, **said)
    return await render("error.html", status, visit=None, **said)
