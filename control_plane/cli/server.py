"""The socket and the uvicorn server in front of a gateway. Importing this loads the server."""

import gc
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from control_plane.adapters.telemetry.logs import log_config
from control_plane.app import create_app
from control_plane.scheduling.garbage import collect_less_often


def worker() -> FastAPI:
    """The app of a process that does nothing else, and so may tune the interpreter."""
    app = create_app()
    gc.freeze()  # or the collector would keep walking the modules that were loaded at the start
    collect_less_often()
    sys.setswitchinterval(0.0005)  # or a thread that draws a page would keep decisions waiting
    return app


def configure(
    factory: str | Callable[[], FastAPI], log_level: str | None, workers: int = 1
) -> uvicorn.Config:
    """With no `log_level`, the process's logging is left as it is."""
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        log_config=log_config(log_level) if log_level else None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=10,
    )


def run(config: uvicorn.Config, listener: socket.socket) -> None:
    """What `uvicorn.run` does, on a socket that is already open."""
    with suppress(KeyboardInterrupt):
        if config.workers > 1:
            Multiprocess(config, sockets=[listener]).run()
        else:
            uvicorn.Server(config).run([listener])
