"""Who can reach the proxy's port, and under what name."""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address

from pydantic import HttpUrl, ValidationError

from control_plane.domain.errors import Invalid


def likely_url(host: str, port: int, names: Sequence[str]) -> str:
    own = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{names[0] if names else own}:{port}/mcp"


def host_in(public_url: str) -> str:
    with suppress(ValidationError):
        url = HttpUrl(public_url)
        if url.host and not (url.username or url.query or url.fragment):
            return url.host
    raise Invalid("--public-url", "write it like https://mcp.example.com/mcp")


def warning_for(address: str, user: str) -> str | None:
    """For a proxy that signs nobody in."""
    if ip_address(address).is_loopback:
        return None
    return (
        f"Warning: this listens beyond loopback, and whoever reaches it acts as {user}, "
        "in any run and with any run's approvals. Add --authenticate."
    )
