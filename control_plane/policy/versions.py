"""Storing policy versions and choosing the active one.

Activation is one row. Every decision checks it again as it commits, so it takes effect on
all replicas at once.
"""

from contextlib import nullcontext
from functools import partial
from typing import Any

from pydantic import StrictBool

from control_plane.domain.errors import BadPolicy, Conflict, Mistake, NotFound
from control_plane.domain.events import Act, PolicyActivated, PolicyPublished
from control_plane.domain.keys import Key
from control_plane.domain.model import Written
from control_plane.domain.text import Text, some_of
from control_plane.gateway import Gateway, Service
from control_plane.policy.active import Compiled, compile_policy, stored_policy
from control_plane.policy.directory.read import from_texts
from control_plane.policy.files import PolicyFiles, PolicyVersion, diff_of
from control_plane.policy.rehearsal.gate import run_tests
from trace_store import log, policies, settings
from trace_store.tx import Tx

ACTIVE = "active"
_AT_START = {"by": "esclusa serve"}
_ROLLBACKS_KEPT = 100
_WAIT_SECONDS = 120


class Publication(Written):
    files: dict[Text, Text]
    """The directory's files by path, scenarios included."""
    reason: Text = ""
    activate: StrictBool = True


async def deploy(gateway: Gateway, compiled: Compiled, even_if_stored: bool = False) -> None:
    """By default only a new version is activated, so that a restart undoes no rollback."""

    def write(tx: Tx) -> None:
        change = _Change(tx, gateway, _AT_START)
        if change.store(compiled) or even_if_stored or not change.active:
            change.activate(compiled.policy.version)
        change.record()

    await gateway.store.urgent_write(write)


class Versions(Service):
    async def list(self, caller: Key) -> list[PolicyVersion]:
        _require_reader(caller)
        return await self._store.read(policies.listed)

    async def files(self, caller: Key, name: str) -> PolicyFiles:
        _require_reader(caller)
        return await self._store.read(lambda tx: _files(tx, name))

    async def diff(self, caller: Key, old: str, new: str) -> str:
        return diff_of(await self.files(caller, old), await self.files(caller, new))

    async def publish(self, caller: Key, publication: Publication) -> PolicyVersion:
        """The tests run here, and not in the command, so that no way in can skip them."""
        caller.require()
        caller.require_unpinned("publish policy")
        job = partial(_checked_and_tested, publication.files)
        compiled = await self._gateway.pool.run(None, job, wait=_WAIT_SECONDS, limit=None)

        def write(tx: Tx) -> PolicyVersion:
            change = _Change(tx, self._gateway, self._gateway.act_by(caller, publication.reason))
            change.store(compiled)
            if publication.activate:
                change.activate(compiled.policy.version)
            change.record()
            return _resolve(tx, compiled.policy.version)

        async with (
            self._gateway.policy.preloading(compiled) if publication.activate else nullcontext()
        ):
            return await self._store.urgent_write(write)

    async def activate(self, caller: Key, name: str, reason: str) -> PolicyVersion:
        _require_publisher(caller)
        version = (await self._store.urgent_read(lambda tx: _resolve(tx, name))).version
        return await self._switch_to(version, self._gateway.act_by(caller, reason), rollback=False)

    async def roll_back(self, caller: Key, reason: str) -> PolicyVersion:
        """Each rollback goes one further back. It never returns to the version that it left."""
        _require_publisher(caller)
        earlier = await self._store.urgent_read(policies.earlier)
        if not earlier:
            raise Conflict("No version was active before this one, so there is none to go back to.")
        return await self._switch_to(
            earlier[-1], self._gateway.act_by(caller, reason), rollback=True
        )

    async def _switch_to(self, version: str, act: dict[str, Any], rollback: bool) -> PolicyVersion:
        def write(tx: Tx) -> PolicyVersion:
            change = _Change(tx, self._gateway, act)
            if rollback and policies.earlier(tx)[-1:] != [version]:
                raise Conflict("Someone else has just changed the active version. Look again.")
            change.activate(version, rollback)
            change.record()
            return _resolve(tx, version)

        async with self._gateway.policy.preloading(await stored_policy(self._store, version)):
            return await self._store.urgent_write(write)


async def _checked_and_tested(texts: dict[str, str], gateway: Gateway) -> Compiled:
    files, scenarios = from_texts(texts)
    compiled = compile_policy(files, gateway.engines)
    report = await run_tests(compiled, scenarios, gateway.engines, gateway.settings)
    if failed := report.failures:
        raise BadPolicy(*(Mistake(t.file, t.line, f"{t.name} failed: {t.failure}") for t in failed))
    return compiled


class _Change:
    def __init__(self, tx: Tx, gateway: Gateway, act: dict[str, Any]) -> None:
        settings.lock(tx)
        self.active = policies.active(tx)
        self._tx, self._now, self._act = tx, gateway.now(), act
        self._acts: list[Act] = []

    def store(self, compiled: Compiled) -> bool:
        """Returns whether the version is new."""
        published = PolicyPublished(**self._act, version=compiled.policy.version)
        if policies.get(self._tx, published.version):
            return False
        policies.add(self._tx, compiled.bundle.files, compiled.policy.names, published, self._now)
        self._acts.append(published)
        return True

    def activate(self, version: str, rollback: bool = False) -> None:
        if version == self.active:
            return
        earlier = policies.earlier(self._tx)
        earlier = earlier[:-1] if rollback else [*earlier, *filter(None, [self.active])]
        policies.activate(self._tx, version, earlier[-_ROLLBACKS_KEPT:])
        self._acts.append(
            PolicyActivated(**self._act, version=version, previous=self.active, rollback=rollback)
        )

    def record(self) -> None:
        log.append_acts(self._tx, None, self._now, *self._acts)


def _files(tx: Tx, name: str) -> PolicyFiles:
    found = policies.get(tx, _resolve(tx, name).version)
    assert found, "versions are never removed"
    return found[0]


def _resolve(tx: Tx, name: str) -> PolicyVersion:
    """By `active`, or by as much of its digest as tells it from the others."""
    start = "sha256:" + name.removeprefix("sha256:")
    every = policies.listed(tx)
    found = [v for v in every if (v.active if name == ACTIVE else v.version.startswith(start))]
    if len(found) > 1:
        raise Conflict(f"{name} starts several versions: {some_of(v.version for v in found)}.")
    if not found:
        raise NotFound(f"There is no policy version {name}.")
    return found[0]


def _require_reader(caller: Key) -> None:
    caller.require("auditor")
    caller.require_unpinned("read the policy, which all tenants share")


def _require_publisher(caller: Key) -> None:
    caller.require()
    caller.require_unpinned("change the active policy")
