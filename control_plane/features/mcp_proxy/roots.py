"""The directories that a client lets a server work in."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import FileUrl, ValidationError

_QUESTION = "esclusa/roots"
_SECONDS_TO_ANSWER = 10


class Root(NamedTuple):
    uri: str
    name: str | None


Roots = tuple[Root, ...]


def question_for(
    context: ServerRequestContext[Any, Any], request: types.InputResponseRequestParams
) -> types.InputRequiredResult | None:
    """A newer client cannot be asked in passing: it sends its request again, with the answer."""
    is_answered = _QUESTION in (request.input_responses or {})
    if _has_roots(context) and _is_modern(context) and not is_answered:
        return types.InputRequiredResult(input_requests={_QUESTION: types.ListRootsRequest()})
    return None


async def roots_of(
    context: ServerRequestContext[Any, Any],
    request: types.InputResponseRequestParams | None = None,
) -> Roots | None:
    """Asked for at every request, so that none is served under roots that were taken back."""
    if not _has_roots(context) or (_is_modern(context) and request is None):
        return None
    try:
        answer = await _answer(context, request)
    except (MCPError, ValidationError) as error:
        if isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND:
            return None
        answer = None
    if not isinstance(answer, types.ListRootsResult):
        raise MCPError(
            types.INVALID_REQUEST, "The client has roots, but did not list them as file:// URIs."
        )
    return tuple(Root(str(root.uri), root.name) for root in answer.roots)


def as_result(roots: Roots) -> types.ListRootsResult:
    listed = [types.Root(uri=FileUrl(root.uri), name=root.name) for root in roots]
    return types.ListRootsResult(roots=listed)


def within(roots: Roots, directories: Sequence[Path]) -> Roots:
    """The filesystem server takes roots in place of its own directories, be they wider."""
    if not directories:
        return roots
    return tuple(shared for root in roots for shared in _overlaps(root, directories))


def _overlaps(root: Root, directories: Sequence[Path]) -> Iterator[Root]:
    try:
        path = Path(url2pathname(urlsplit(root.uri).path)).resolve()
    except (OSError, RuntimeError, ValueError):
        return
    if any(map(path.is_relative_to, directories)):
        yield Root(path.as_uri(), root.name)
    else:
        yield from (Root(each.as_uri(), None) for each in directories if each.is_relative_to(path))


async def _answer(
    context: ServerRequestContext[Any, Any], request: types.InputResponseRequestParams | None
) -> object:
    if request and _is_modern(context):
        return (request.input_responses or {}).get(_QUESTION)
    return await context.session.send_request(
        types.ListRootsRequest(),
        types.ListRootsResult,
        _SECONDS_TO_ANSWER,
        ServerMessageMetadata(related_request_id=context.request_id),
    )


def _has_roots(context: ServerRequestContext[Any, Any]) -> bool:
    has = context.session.client_capabilities
    return has is not None and has.roots is not None


def _is_modern(context: ServerRequestContext[Any, Any]) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS
