"""What a browser sends. A blank field is one that was not sent."""

from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from control_plane.console import cookie
from control_plane.domain.errors import Invalid, Malformed, TooLarge
from control_plane.domain.model import Written
from control_plane.domain.text import clip
from control_plane.gateway import Gateway

W = TypeVar("W", bound=Written)

_LARGEST_FORM = 64 * 1024


def query(request: Request, model: type[W], *others: str) -> W:
    """Chats and mail add parameters to links, so a page passes over unknown ones, and says so."""
    sent, known = request.query_params, {field.alias for field in model.model_fields.values()}
    if request.method != "GET":
        return parse(model, sent)
    request.state.ignored = [name for name in sent if name not in (*known, *others)]
    return parse(model, {name: text for name, text in sent.items() if name in known})


async def fields(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await _body(request)).decode(errors="replace")))


async def posted(gateway: Gateway, request: Request) -> dict[str, str]:
    """The fields of a form that the console itself served to this browser."""
    form = await fields(request)
    cookie.require_own_form(gateway, request, form.pop("csrf", ""))
    return form


def submitted(model: type[W], form: Mapping[str, str]) -> W:
    """The fields of one of a page's several forms, which says in `form` which it is."""
    return parse(model, {name: text for name, text in form.items() if name != "form"})


def parse(model: type[W], sent: Mapping[str, str]) -> W:
    return checked(model, {name: text for name, text in sent.items() if text.strip()})


def checked(model: type[W], values: Mapping[str, object]) -> W:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        advice = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            advice = "there is no such field"
        raise Invalid(clip(str(first["loc"][0]) if first["loc"] else "form", 60), advice) from None


async def _body(request: Request) -> bytes:
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > _LARGEST_FORM:
                raise TooLarge(f"The form is larger than the limit of {_LARGEST_FORM} bytes.")
    except ClientDisconnect:
        raise Malformed("The connection closed before the form was complete.") from None
    return body
