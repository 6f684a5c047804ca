"""The ways in which a request to an MCP server fails."""

from mcp import MCPError


class UpstreamError(Exception):
    @property
    def code(self) -> int | None:
        """The server's own, if it answered."""
        return self.__cause__.code if isinstance(self.__cause__, MCPError) else None


class NeverRan(UpstreamError):
    """The request was not sent, or was turned away before anything was done."""


class Lost(UpstreamError):
    """The connection is of no more use, and the next request opens another."""


def first_of(error: Exception) -> Exception:
    return first_of(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
