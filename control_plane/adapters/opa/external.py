"""Someone else's OPA server as the engine. It pulls the active version, so it can lag or lead."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from aiohttp import ClientError

from control_plane.adapters.opa.archive import roots
from control_plane.adapters.opa.client import Client
from control_plane.adapters.opa.engine import PROBE_TIME_LIMIT
from control_plane.adapters.opa.entry import VERSIONED_RULE, as_input
from control_plane.adapters.opa.modules import Module, served_modules
from control_plane.adapters.opa.replies import OtherVersion, read_replies
from control_plane.policy.engine import (
    EngineDown,
    Question,
    Reply,
    RuleError,
    RuleTooSlow,
    Superseded,
)
from control_plane.policy.files import Bundle
from control_plane.policy.silences import Silences

_RETRY_SECONDS = 0.025


@dataclass(frozen=True, repr=False)
class ExternalOpa:
    binary: Path
    url: str
    token: str | None
    patience: float
    """The seconds that the server is given to catch up."""
    active_version: Callable[[], Awaitable[str | None]]

    async def start(self, bundle: Bundle) -> "ExternalEngine":
        """The server is not asked: it can have a version only once that is active."""
        modules = await asyncio.to_thread(served_modules, self.binary, bundle)
        roots(modules, bundle.data)  # a version that could not be pulled must not become active
        client = Client(VERSIONED_RULE, self.url, self.token)
        return ExternalEngine(self, client, bundle.version, modules)


class ExternalEngine:
    def __init__(
        self, server: ExternalOpa, client: Client, version: str, modules: Sequence[Module]
    ) -> None:
        self._server, self._client = server, client
        self._version, self._modules = version, modules
        self._give_up_at: float | None = None
        self.silences = Silences({})
        """Its owner may count on it to be asked about every decision, and to log each."""

    async def ask(self, questions: Sequence[Question], timeout: float) -> list[Reply]:
        while True:
            try:
                return await self._ask_once(questions, timeout)
            except (OtherVersion, _Unreachable):
                if await self._server.active_version() != self._version:
                    raise Superseded from None
                if self._is_out_of_patience():
                    raise
            except TimeoutError:
                if await self.is_ready():
                    raise RuleTooSlow(timeout) from None
                raise EngineDown("OPA stopped answering.") from None
            await asyncio.sleep(_RETRY_SECONDS)

    ask_briefly = ask  # the processor time of someone else's server cannot be seen

    async def is_ready(self) -> bool:
        try:
            await self._ask_once([], PROBE_TIME_LIMIT)
        except (EngineDown, RuleError, TimeoutError):
            return False
        return True

    async def close(self) -> None:
        await self._client.close()

    async def _ask_once(self, questions: Sequence[Question], timeout: float) -> list[Reply]:
        document = {"version": self._version, "questions": as_input(questions)}
        try:
            async with asyncio.timeout(timeout):
                status, body = await self._client.query(document)
        except ClientError as error:
            raise _Unreachable(f"OPA could not be reached: {type(error).__name__}.") from error
        replies = read_replies(status, body, questions, self._modules, self._version)
        self._give_up_at = None
        return replies

    def _is_out_of_patience(self) -> bool:
        """Steps share one wait, so that a server which stays behind fails fast."""
        if self._give_up_at is None:
            self._give_up_at = time.monotonic() + self._server.patience
        return time.monotonic() >= self._give_up_at


class _Unreachable(EngineDown):
    pass
