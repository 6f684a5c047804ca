"""Opening the port that a command serves on."""

import errno
import socket

from control_plane.domain.errors import Unavailable


def listen(host: str, port: int) -> socket.socket:
    """From here on the port is ours, and a request waits for the gateway instead of failing."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns Nagle's algorithm off only on a socket that names its protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen()
    except OSError as error:
        listener.close()
        taken = error.errno == errno.EADDRINUSE
        fix = "Stop what holds it, or choose another --port" if taken else "Check --host and --port"
        raise Unavailable(f"Cannot listen on {host}:{port}: {error.strerror}. {fix}.") from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
