"""The active policy version, for an OPA server that pulls it."""

import asyncio
import hashlib
import time
from dataclasses import dataclass

from control_plane.domain.errors import Unavailable
from control_plane.domain.keys import Key
from control_plane.gateway import Gateway, Service
from control_plane.policy.active import active_version, stored_policy
from control_plane.policy.engine import EngineDown

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Archive:
    version: str
    content: bytes
    digest: str
    """Not the version, because another release of Esclusa may pack the same one differently."""


class Bundles(Service):
    def __init__(self, gateway: Gateway) -> None:
        super().__init__(gateway)
        self._last: Archive | None = None
        self._packing = asyncio.Lock()

    async def active(self, caller: Key, held: str, wait: float) -> Archive:
        """Waits for one with another digest than `held`, whichever replica activates it."""
        caller.require("auditor")
        caller.require_unpinned("read the policy, which all tenants share")
        deadline = time.monotonic() + wait
        while True:
            archive = await self._current()
            if archive.digest != held or time.monotonic() >= deadline:
                return archive
            await asyncio.sleep(_POLL_SECONDS)

    async def _current(self) -> Archive:
        async with self._packing:
            version = await active_version(self._store)
            if self._last is None or self._last.version != version:
                self._last = await self._pack(version)
            return self._last

    async def _pack(self, version: str) -> Archive:
        compiled = await stored_policy(self._store, version)
        try:
            content = await asyncio.to_thread(self._gateway.engines.pack, compiled.bundle)
        except EngineDown as error:
            raise Unavailable(f"The policy {version} cannot be bundled. {error}") from error
        return Archive(version, content, hashlib.sha256(content).hexdigest())
