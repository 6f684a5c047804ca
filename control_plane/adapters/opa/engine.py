"""OPA as the Rego engine: one supervised server for each loaded policy version."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from aiohttp import ClientError

from control_plane.adapters.opa.archive import archive_of, pulled_files
from control_plane.adapters.opa.binary import find_opa
from control_plane.adapters.opa.check import check
from control_plane.adapters.opa.command import run_opa
from control_plane.adapters.opa.entry import as_input, served_files
from control_plane.adapters.opa.modules import Module, inputs_read, served_modules
from control_plane.adapters.opa.own_tests import report_on
from control_plane.adapters.opa.replies import read_replies
from control_plane.adapters.opa.server import Server
from control_plane.domain.decisions import Boundary
from control_plane.domain.model import JsonObject
from control_plane.policy.engine import (
    EngineDown,
    Engines,
    Question,
    RegoReport,
    Reply,
    RuleTooSlow,
)
from control_plane.policy.files import Bundle
from control_plane.policy.silences import Silences
from control_plane.settings import Settings

PROBE_TIME_LIMIT = 1.0
_WATCH_SECONDS = 0.02
_FROZEN_SECONDS = 3.0


class OpaEngines:
    def __init__(self, binary: Path, pulled: bool = False) -> None:
        """With `pulled`, a version passes `check` only if another server could pull it."""
        self._binary, self._pulled = binary, pulled

    def check(self, bundle: Bundle) -> Mapping[Boundary, Sequence[str]]:
        names = check(self._binary, self._capabilities, bundle)
        if self._pulled:
            self.pack(bundle)
        return names

    def test(self, bundle: Bundle, questions: Sequence[Question]) -> RegoReport:
        return report_on(self._binary, self._capabilities, bundle, questions)

    def pack(self, bundle: Bundle) -> bytes:
        return archive_of(pulled_files(served_modules(self._binary, bundle), bundle))

    async def start(self, bundle: Bundle) -> "OpaEngine":
        """`bundle` has passed `check`, here or wherever it was published."""
        modules = await asyncio.to_thread(served_modules, self._binary, bundle)
        files = served_files(modules, bundle.data)
        return OpaEngine(self._binary, modules, files, await Server.start(self._binary, files))

    @cached_property
    def _capabilities(self) -> JsonObject:
        return run_opa(self._binary, "capabilities", "--current")


class OpaEngine:
    """Replaces a server that is in doubt: a start is cheap, and a server holds no state."""

    def __init__(
        self, binary: Path, modules: Sequence[Module], files: Mapping[str, bytes], server: Server
    ) -> None:
        self.silences = Silences(inputs_read(modules))
        self._binary = binary
        self._modules = modules
        self._files = files
        self._server = server
        self._replacing = asyncio.Lock()
        self._renewal: asyncio.Task[None] | None = None
        self._closed = False

    @property
    def pid(self) -> int:
        return self._server.pid

    async def ask(self, questions: Sequence[Question], timeout: float) -> list[Reply]:
        server = await self._usable_server()
        try:
            return await self._watched(server, questions, timeout, _FROZEN_SECONDS)
        except (RuleTooSlow, _Frozen, asyncio.CancelledError):
            # Hanging up cancels an evaluation only between built-ins. A kill always stops it.
            await server.retire()
            raise

    async def ask_briefly(self, questions: Sequence[Question], timeout: float) -> list[Reply]:
        server = self._server if self._server.is_usable else await self._usable_server()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                return await self._query(server, questions)
        server = await self._usable_server()
        try:  # once more, since it may only have waited for a processor
            return await self._watched(server, questions, timeout, PROBE_TIME_LIMIT)
        except (RuleTooSlow, _Frozen):
            if server is self._server and (self._renewal is None or self._renewal.done()):
                self._renewal = asyncio.create_task(self._renew())
            raise RuleTooSlow(timeout) from None

    async def is_ready(self) -> bool:
        try:
            server = await self._usable_server()
        except EngineDown:
            return False
        async with server.client() as client:
            if await client.is_healthy(PROBE_TIME_LIMIT):
                return True
            await server.retire()
            return False

    async def close(self) -> None:
        """Queries under way still get their answers."""
        async with self._replacing:
            self._closed = True
            await self._server.retire()

    async def _query(self, server: Server, questions: Sequence[Question]) -> list[Reply]:
        async with server.client() as client:
            try:
                status, body = await client.query(as_input(questions))
            except (ClientError, OSError) as error:
                await server.retire()
                raise EngineDown(f"OPA could not be reached: {type(error).__name__}.") from error
        return read_replies(status, body, questions, self._modules)

    async def _watched(
        self, server: Server, questions: Sequence[Question], timeout: float, patience: float
    ) -> list[Reply]:
        before = server.processor_seconds()
        async with server.client():  # or it could be stopped before the query has begun
            query = asyncio.create_task(self._query(server, questions))
            try:
                await _await_while_working(query, server, before + timeout, timeout, patience)
            finally:
                if query.cancel():
                    await asyncio.wait([query])
        share = max(server.processor_seconds() - before, 0) / max(len(questions), 1)
        return [Reply(reply.outputs, min(reply.seconds, share)) for reply in query.result()]

    async def _renew(self) -> None:
        """The server may be stuck on a rule, but it serves the others until its successor is up."""
        with suppress(EngineDown):
            async with self._replacing:
                if not self._closed:
                    successor = await Server.start(self._binary, self._files)
                    previous, self._server = self._server, successor
                    await previous.retire()

    async def _usable_server(self) -> Server:
        async with self._replacing:
            if self._closed:
                raise EngineDown("This policy version is no longer loaded.")
            if not self._server.is_usable:
                await self._server.retire()
                self._server = await Server.start(self._binary, self._files)
            return self._server


class _Frozen(EngineDown):
    pass


async def _await_while_working(
    query: asyncio.Task[list[Reply]],
    server: Server,
    allowed: float,
    timeout: float,
    patience: float,
) -> None:
    """A rule is too slow once it has had its seconds, by the clock and of a processor."""
    started = worked_at = time.monotonic()
    used = 0.0
    while not (await asyncio.wait([query], timeout=_WATCH_SECONDS))[0]:
        now, before, used = time.monotonic(), used, server.processor_seconds()
        worked_at = now if used > before else worked_at
        if used >= allowed and now - started >= timeout:
            raise RuleTooSlow(timeout)
        if now - worked_at > patience:
            raise _Frozen("OPA stopped answering, and is being replaced.")


def engines_for(settings: Settings) -> Engines:
    return OpaEngines(find_opa(settings.opa_binary), pulled=settings.opa_url is not None)
