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


def query(request: Request, model: type[W]) -> W:
    return parse(model, request.query_params)


async def posted(gateway: Gateway, request: Request) -> dict[str, str]:
    """The fields of a form that the console itself served to this browser."""
    fields = dict(parse_qsl((await _body(request)).decode(errors="replace")))
    cookie.require_own_form(gateway, request, fields.pop("csrf", ""))
    return fields


def parse(model: type[W], fields: Mapping[str, str]) -> W:
    try:
        return model.model_validate({name: text for name, text in fields.items() if text.strip()})
    except ValidationError as error:
        first = error.errors()[0]
        advice = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            advice = "there is no such field"
        raise Invalid(clip(str(first["loc"][0]), 60), advice) from None


async def _body(request: Request) -> bytes:
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > _LARGEST_FORM:
                raise TooLarge(f"The form is larger than the limit of {_LARGEST_FORM} bytes.")
    except ClientDisconnect:
        raise Malformed("The connection closed before the form was complete.") from None
    return body
