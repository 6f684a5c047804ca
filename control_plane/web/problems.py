"""Errors as RFC 9457 problem documents. None repeats a credential."""

import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send

from control_plane.detect.sensitive.masking import Masker, mask_text
from control_plane.domain import errors
from control_plane.domain.model import Json
from control_plane.domain.shapes import Shape
from control_plane.domain.text import clip, some_of, suggest

MEDIA_TYPE = "application/problem+json"
_MOST_ERRORS = 20
_STATUS: dict[type[errors.Refusal], int] = {
    errors.Malformed: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.RateLimited: 429,
    errors.Unavailable: 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    """RFC 9457. `errors`, where present, lists each `field` with its `message`."""

    model_config = ConfigDict(extra="allow")
    type: str = "about:blank"
    title: str
    status: int
    detail: str


class _LateRefusals:
    """Once a streamed reply has begun, a refusal can only break it off.

    The reply is left unfinished, so that the server hangs up and no client takes it for whole.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except RuntimeError as error:  # Starlette's, when it is too late to call a handler
            refusal = error.__cause__
            while isinstance(refusal, RuntimeError):
                refusal = refusal.__cause__
            if scope["type"] != "http" or not isinstance(refusal, errors.Refusal):
                raise
            log.warning("The reply to %s was broken off: %s", scope["route"].path, refusal)


def install(app: FastAPI) -> None:
    app.user_middleware.append(Middleware(_LateRefusals))  # innermost, or it would count as a 500
    app.exception_handler(errors.Refusal)(_refused)
    app.exception_handler(RequestValidationError)(_bad_parameters)
    app.exception_handler(HTTPException)(_from_starlette)
    app.exception_handler(Exception)(_unexpected)


def status_of(error: errors.Refusal) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 422)


def invalid(details: Iterable[Mapping[str, Any]], model: type[BaseModel] | None) -> errors.Invalid:
    """Pydantic's findings, each with its field and its fix. The values sent are left out."""
    found: dict[str, str] = {}
    for detail in details:
        found.setdefault(_field(detail["loc"]), _advice(detail, model))
        if len(found) == _MOST_ERRORS:
            break
    return errors.Invalid(*found.popitem(), *found.items())


def _field(place: Iterable[str | int]) -> str:
    steps = (f"[{s}]" if isinstance(s, int) else f".{clip(mask_text(s), 60)}" for s in place)
    return "".join(steps).removeprefix(".") or "body"


def _advice(detail: Mapping[str, Any], model: type[BaseModel] | None) -> str:
    if detail["type"] == "model_type":
        return "send a JSON object"
    if detail["type"] != "extra_forbidden":
        return str(detail["msg"]).removeprefix("Value error, ")
    if model is None:
        return "there is no such parameter; /docs lists them"
    shape, (*parents, name) = Shape(model), detail["loc"]
    for step in parents:
        shape = shape.at(step)
    hint = suggest(name, shape.fields) or f" The fields are: {some_of(shape.fields, 20)}."
    return f"there is no such field.{hint}"


def _problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Json
) -> JSONResponse:
    said = Masker().value({"detail": detail, **more})
    body = Problem(title=HTTPStatus(status).phrase, status=status, **said).model_dump()
    return JSONResponse(body, status, headers or _HEADERS.get(status), MEDIA_TYPE)


async def _refused(_: Request, error: errors.Refusal) -> JSONResponse:
    return _problem(status_of(error), str(error), **error.details)


async def _bad_parameters(request: Request, error: RequestValidationError) -> JSONResponse:
    details = [{**detail, "loc": detail["loc"][1:]} for detail in error.errors()]
    return await _refused(request, invalid(details, None))


async def _from_starlette(_: Request, error: HTTPException) -> JSONResponse:
    return _problem(error.status_code, f"{error.detail}. /docs lists the routes.", error.headers)


async def _unexpected(_: Request, error: Exception) -> JSONResponse:
    return _problem(500, "The gateway failed, and granted nothing. Its log has the cause.")
