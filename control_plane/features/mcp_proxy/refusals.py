"""How the model hears that something did not happen."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from mcp import MCPError, types

from control_plane.features.mcp_proxy.failures import UpstreamError
from esclusa import ApprovalPending, Denied, EsclusaError

# JSON-RPC leaves the codes outside -32768…-32000 to applications.
NOT_ALLOWED = -31403

log = logging.getLogger("esclusa")


def error_result(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


def explained(error: Exception) -> str:
    """A denial's hint is for the operator, so it goes to the log instead."""
    if isinstance(error, Denied):
        for reason in error.check.reasons:
            if reason.hint:
                log.warning("%s was denied: %s. %s", error.check.subject, reason.code, reason.hint)
    if isinstance(error, ApprovalPending) and error.check.approval:
        return f"{error} The approval {error.check.approval.id} is pending."
    return str(error)


@contextmanager
def as_protocol_errors() -> Iterator[None]:
    """Only a tool call has an error result."""
    try:
        yield
    except EsclusaError as error:
        raise MCPError(NOT_ALLOWED, explained(error)) from None
    except UpstreamError as error:
        raise MCPError(error.code or types.INTERNAL_ERROR, str(error)) from None
