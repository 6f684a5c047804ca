"""One OPA server, from its start to its last query."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir, mkdtemp
from typing import IO

import psutil

from control_plane.adapters.opa.archive import archive_of
from control_plane.adapters.opa.client import Client
from control_plane.adapters.opa.entry import ENTRY_RULE
from control_plane.policy.engine import EngineDown
from control_plane.scheduling.child import Child

START_TIME_LIMIT = 60.0

# The bundle arrives as an unnamed file, so the rules cannot be left on disk.
_RUN = "run --server --skip-version-check --log-level=error --bundle /dev/stdin"
# Each query leaves much garbage on a small heap, so collecting less often saves a fifth of the CPU.
_ENVIRONMENT = {"TZ": "UTC", "GOGC": "400", "GOMEMLIMIT": "128MiB"}
_LONGEST_FOLDER = 70  # the path of a socket has about 100 bytes


class Server:
    def __init__(self, child: Child, client: Client) -> None:
        self._child = child
        self._process = psutil.Process(child.pid)
        self._client = client
        self._users = 0
        self._retired = False

    @classmethod
    async def start(cls, binary: Path, files: Mapping[str, bytes]) -> "Server":
        try:
            return await cls._start(binary, files)
        except OSError as error:
            raise EngineDown(f"OPA could not be started: {error}") from error

    @classmethod
    async def _start(cls, binary: Path, files: Mapping[str, bytes]) -> "Server":
        """It listens in a folder that only this user can enter, so it needs no token."""
        folder = mkdtemp("", "opa-", None if len(gettempdir()) <= _LONGEST_FOLDER else "/tmp")
        command = [str(binary), *_RUN.split(), f"--addr=unix://{folder}/socket"]
        with TemporaryFile() as archive, TemporaryFile() as log:
            archive.write(archive_of(files))
            archive.seek(0)
            child = Child(
                command, folder, stdin=archive, stdout=log, stderr=log, env=_ENVIRONMENT, cwd="/"
            )
            server = cls(child, Client(ENTRY_RULE, socket=f"{folder}/socket"))
            try:
                await server._await_ready(log)
            except BaseException:
                await server.retire()
                raise
        return server

    @property
    def pid(self) -> int:
        return self._child.pid

    def processor_seconds(self) -> float:
        try:
            times = self._process.cpu_times()
        except psutil.Error:
            return 0  # it has died, as its query is about to show
        return float(times.user + times.system)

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


def _failure(log: IO[bytes]) -> EngineDown:
    log.seek(0)
    said = log.read(2000).decode(errors="replace").strip()
    return EngineDown(f"OPA stopped as it started: {said or 'it gave no reason'}")
