"""One OPA server, from its start to its last query."""

import asyncio
import secrets
import socket
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from control_plane.adapters.opa.archive import archive_of
from control_plane.adapters.opa.client import Client
from control_plane.adapters.opa.entry import ENTRY_RULE
from control_plane.adapters.opa.process import Child
from control_plane.policy.engine import EngineDown

HOST = "127.0.0.1"
START_TIME_LIMIT = 60.0

# The bundle arrives as an unnamed file, so neither the rules nor the token can be left on disk.
_RUN = (
    "run --server --skip-version-check --log-level=error "
    "--authentication=token --authorization=basic --bundle /dev/stdin"
)
# Each query leaves much garbage on a small heap, so collecting less often saves a fifth of the CPU.
_ENVIRONMENT = {"TZ": "UTC", "GOGC": "400", "GOMEMLIMIT": "1GiB"}
_AUTHZ = 'package system.authz\n\ndefault allow := false\n\nallow if input.identity == "{}"\n'


class Server:
    def __init__(self, child: Child, client: Client) -> None:
        self._child = child
        self._client = client
        self._users = 0
        self._retired = False

    @classmethod
    async def start(cls, binary: Path, files: Mapping[str, bytes]) -> "Server":
        try:
            try:
                return await cls._start_on(_free_port(), binary, files)
            except _PortTaken:
                return await cls._start_on(_free_port(), binary, files)
        except OSError as error:
            raise EngineDown(f"OPA could not be started: {error}") from error

    @classmethod
    async def _start_on(cls, port: int, binary: Path, files: Mapping[str, bytes]) -> "Server":
        token = secrets.token_urlsafe(32)
        command = [str(binary), *_RUN.split(), f"--addr={HOST}:{port}"]
        with TemporaryFile() as archive, TemporaryFile() as log:
            archive.write(archive_of({**files, "authz.rego": _AUTHZ.format(token).encode()}))
            archive.seek(0)
            client = Client(f"http://{HOST}:{port}", token, ENTRY_RULE)
            server = cls(Child(command, _ENVIRONMENT, archive, log), client)
            try:
                await server._await_ready(log)
            except BaseException:
                await server.retire()
                raise
        return server

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def is_usable(self) -> bool:
        return not self._retired and self._child.is_running

    @asynccontextmanager
    async def client(self) -> AsyncIterator[Client]:
        self._users += 1
        try:
            yield self._client
        finally:
            self._users -= 1
            await self._stop_if_done()

    async def retire(self) -> None:
        """Stop it as soon as the queries under way have ended."""
        if not self._retired:
            self._retired = True
            await self._stop_if_done()

    async def _stop_if_done(self) -> None:
        if self._retired and not self._users:
            try:
                await self._child.kill()
            finally:
                await self._client.close()

    async def _await_ready(self, log: IO[bytes]) -> None:
        deadline = time.monotonic() + START_TIME_LIMIT
        while not await self._client.is_healthy(timeout=1):
            if not self._child.is_running:
                raise _failure(log)
            if time.monotonic() > deadline:
                raise EngineDown(f"OPA did not start within {START_TIME_LIMIT:g} s.")
            await asyncio.sleep(0.005)


class _PortTaken(EngineDown):
    """OPA cannot report a port that it picked, so one is picked for it, and may go meanwhile."""


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def _failure(log: IO[bytes]) -> EngineDown:
    log.seek(0)
    said = log.read(2000).decode(errors="replace").strip()
    kind = _PortTaken if "address already in use" in said else EngineDown
    return kind(f"OPA stopped as it started: {said or 'it gave no reason'}")
