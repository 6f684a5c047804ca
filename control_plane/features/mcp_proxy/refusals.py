"""How the model hears that something did not happen."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp import MCPError, types

from control_plane.features.mcp_proxy.upstream import UpstreamError
from esclusa import ApprovalPending, EsclusaError

# JSON-RPC leaves the codes outside -32768…-32000 to applications.
NOT_ALLOWED = -31403


def error_result(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


def explained(error: Exception) -> str:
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
        cause = error.__cause__
        code = cause.code if isinstance(cause, MCPError) else types.INTERNAL_ERROR
        raise MCPError(code, str(error)) from None
