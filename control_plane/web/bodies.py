"""Request bodies. They are read after the key is checked, within the limits, and strictly."""

import asyncio
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fastapi import Request
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from control_plane.domain import json_text
from control_plane.domain.errors import Invalid, Malformed, TooLarge
from control_plane.domain.limits import SMALL_BODY, Limits
from control_plane.domain.model import Json, JsonObject, Written
from control_plane.web import problems

W = TypeVar("W", bound=Written)

DOCUMENTED: set[type[Written]] = set()
"""The models that routes read with `read`. FastAPI does not see them, so OpenAPI is told."""

# What a model or a tool produced is judged, not refused, however it is written.
_NOT_THE_RUNTIMES = ("arguments", "output", "tool_input", "tool_response")


@dataclass(frozen=True)
class Body(Generic[W]):
    value: W
    json: Json
    """As parsed, so that spacing and the order of keys make no other body of it."""


async def read_for_tenant(request: Request, model: type[W], in_query: str | None) -> W:
    """A tenant that only the query names must not be taken for every tenant. No body is `{}`."""
    value = (await read(request, model, if_empty=b"{}")).value
    in_body = getattr(value, "tenant_id", None)
    if in_query and in_body not in (None, in_query):
        raise Invalid("tenantId", "the query and the body name different tenants")
    return value.model_copy(update={"tenant_id": in_body or in_query})


async def read(request: Request, model: type[W], if_empty: bytes = b"") -> Body[W]:
    limits: Limits = request.app.state.gateway.settings
    raw = await receive(request) or if_empty
    if len(raw) <= SMALL_BODY:
        return parse(raw, model, limits)
    return await asyncio.to_thread(parse, raw, model, limits)


def documented(model: type[Written], **examples: JsonObject) -> dict[str, Any]:
    DOCUMENTED.add(model)
    content = {
        "schema": {"$ref": f"#/components/schemas/{model.__name__}"},
        "examples": {name: {"value": example} for name, example in examples.items()},
    }
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


async def receive(request: Request) -> bytes:
    limit: int = request.app.state.gateway.settings.max_request_bytes
    declared, raw = int(request.headers.get("content-length", 0)), bytearray()
    try:
        if declared <= limit:
            async for chunk in request.stream():
                raw += chunk
                if len(raw) > limit:
                    break
    except ClientDisconnect:
        raise Malformed("The connection closed before the body was complete.") from None
    if max(declared, len(raw)) > limit:
        raise TooLarge(f"The body is larger than the limit of {limit} bytes. Send less at a time.")
    return bytes(raw)


def parse(raw: bytes, model: type[W], limits: Limits) -> Body[W]:
    try:
        value = json_text.parse(raw.decode("utf-8-sig"), limits.max_depth)
    except json_text.TooDeep as error:
        raise Invalid("body", f"{error}, which is the limit") from None
    except ValueError as error:
        raise Malformed(f"The body is not JSON in UTF-8: {error}.") from None
    _check_fields(value, limits.max_fields)
    try:
        return Body(model.model_validate(value), value)
    except ValidationError as error:
        raise problems.invalid(error.errors(include_input=False), model) from None


def _check_fields(body: Json, limit: int) -> None:
    """They are counted before validation, which builds an error for each one that is wrong."""
    pending, count = [body], 0
    while pending:
        value = pending.pop()
        if isinstance(value, json_text.RepeatedKeys):
            raise Invalid(value.repeated, "this field was sent twice; send it once")
        if not isinstance(value, dict | list):
            continue
        if (count := count + len(value)) > limit:
            raise TooLarge(
                f"The body has more than {limit} fields and list items, which is the limit. "
                "Send less at a time."
            )
        if isinstance(value, dict):
            value = [item for name, item in value.items() if name not in _NOT_THE_RUNTIMES]
        pending += value
