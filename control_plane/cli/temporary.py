"""A real gateway that owes nothing to the user's settings, and leaves nothing behind."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import httpx2
import uvicorn
from pydantic import SecretStr

from control_plane.app import create_app, set_up
from control_plane.cli import server
from control_plane.gateway import Clock, system_clock
from control_plane.settings import Settings
from control_plane.terminal import local
from control_plane.terminal.listening import listen, url_of
from control_plane.terminal.remote import Remote


@contextmanager
def temporary_gateway(
    policies: Path, clock: Clock = system_clock, port: int = 0
) -> Iterator[Remote]:
    """It runs on a thread, so that it cannot outlive its process. Yields its admin's view."""
    key = secrets.token_urlsafe()
    with TemporaryDirectory(prefix="esclusa-") as folder:
        settings = _settings(folder, key)
        local.run(set_up(settings, policies, clock))
        gateway = uvicorn.Server(
            server.configure(partial(create_app, settings, clock), log_level=None)
        )
        with listen("127.0.0.1", port) as listener:
            thread = Thread(target=gateway.run, args=[[listener]])
            thread.start()
            try:
                yield Remote(httpx2.URL(url_of(listener)), key)
            finally:
                gateway.should_exit = True
                thread.join()


def _settings(folder: str, admin_key: str) -> Settings:
    opa = os.environ.get("ESCLUSA_OPA_BINARY")
    return Settings.model_construct(  # unlike the constructor, this reads no environment
        database=SecretStr(f"sqlite:///{folder}/esclusa.db"),
        admin_key=SecretStr(admin_key),
        opa_binary=Path(opa) if opa else None,
        policy_seconds=10,  # a busy laptop must not turn decisions into time-outs
    )
