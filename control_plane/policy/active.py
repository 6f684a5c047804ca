"""The policy version that this process has loaded, kept in step with the store."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import get_args

from control_plane.domain.decisions import Boundary
from control_plane.domain.errors import NotFound, Unavailable
from control_plane.domain.model import JsonObject
from control_plane.policy.directory.cross_check import cross_check
from control_plane.policy.directory.parse import Parsed, parse
from control_plane.policy.engine import Engine, EngineDown, Engines, EngineSource
from control_plane.policy.files import Bundle, PolicyFiles
from control_plane.proposals.context import Policy
from trace_store import policies
from trace_store.store import Store


@dataclass(frozen=True)
class Compiled:
    bundle: Bundle
    policy: Policy


def compile_policy(files: PolicyFiles, engines: Engines, is_baseline: bool = False) -> Compiled:
    """Every check that a directory must pass before it is stored. Raises `BadPolicy`.

    A baseline is only compared with. It may be older than a cross-check, so it is spared those.
    """
    parsed = parse(files)
    names = engines.check(parsed.bundle)
    if not is_baseline:
        cross_check(parsed.bundle, names)
    return _compiled(parsed, names)


async def active_version(store: Store) -> str:
    [version] = await store.steps.look([policies.ACTIVE])
    if not version:
        raise Unavailable("No policy is active yet. Start with: esclusa serve --policies DIR")
    return version


async def stored_policy(store: Store, version: str) -> Compiled:
    found = await store.urgent_read(lambda tx: policies.get(tx, version))
    if found is None:
        raise NotFound(f"There is no policy version {version}.")
    files, names = found
    return _compiled(await asyncio.to_thread(parse, files, was_checked=True), names)


def _compiled(parsed: Parsed, names: policies.Names) -> Compiled:
    bundle, own_rego = parsed.bundle, "\n".join(parsed.bundle.own_rego.values())
    names = dict.fromkeys(get_args(Boundary), ()) | dict(names)  # it may predate a boundary
    return Compiled(
        bundle, Policy(bundle.version, bundle.manifest, parsed.schemas, names, own_rego)
    )


@dataclass(eq=False)
class Loaded:
    policy: Policy
    data: JsonObject
    engine: Engine
    users: int = 0


class ActivePolicy:
    def __init__(self, store: Store, engines: EngineSource) -> None:
        self._store, self._engines = store, engines
        self._loaded: Loaded | None = None
        self._ready: dict[str, Loaded] = {}
        """Versions that this process is about to activate."""
        self._loading = asyncio.Lock()

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Loaded]:
        """The version last seen. Its engine lives on until its last user is done."""
        loaded = self._loaded or await self.refresh()
        loaded.users += 1
        try:
            yield loaded
        finally:
            loaded.users -= 1
            await self._close_if_unused(loaded)

    async def refresh(self) -> Loaded:
        """The version that the store says is active, loaded first if need be."""
        if (loaded := self._loaded) and loaded.policy.version == await active_version(self._store):
            return loaded
        async with self._loading:
            version, previous = await active_version(self._store), self._loaded
            if previous and previous.policy.version == version:
                return previous
            loaded = self._ready.pop(version, None)
            self._loaded = loaded = loaded or await self._start(
                await stored_policy(self._store, version)
            )
            await self._close_if_unused(previous)
            return loaded

    async def at_hand(self) -> Policy:
        """For a kill switch: the active version if it takes no wait, or else the one before."""
        refreshing = asyncio.create_task(self.refresh())
        refreshing.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.wait([refreshing], timeout=0.05)
        return (self._loaded or await refreshing).policy

    @asynccontextmanager
    async def preloading(self, compiled: Compiled) -> AsyncIterator[None]:
        """Around an activation. No step here then waits for the version to load, and one that
        cannot be loaded is found out before every replica tries."""
        version = compiled.policy.version
        loaded = await self._start(compiled)
        self._ready.setdefault(version, loaded)
        try:
            yield
            await self.refresh()
        finally:
            if self._ready.get(version) is loaded:
                del self._ready[version]
            await self._close_if_unused(loaded)

    async def close(self) -> None:
        loaded, self._loaded = self._loaded, None
        await self._close_if_unused(loaded)

    async def _start(self, compiled: Compiled) -> Loaded:
        try:
            engine = await self._engines.start(compiled.bundle)
            return Loaded(compiled.policy, compiled.bundle.data, engine)
        except EngineDown as error:
            version = compiled.policy.version
            raise Unavailable(f"The policy {version} cannot be loaded. {error}") from error

    async def _close_if_unused(self, loaded: Loaded | None) -> None:
        if loaded and loaded is not self._loaded and not loaded.users:
            await loaded.engine.close()
