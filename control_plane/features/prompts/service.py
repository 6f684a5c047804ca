"""Storing prompts, choosing among their versions, and serving a run its own."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from control_plane.domain.errors import Conflict, Forbidden, Invalid, NotFound
from control_plane.domain.events import Act, PromptActivated, PromptStored
from control_plane.domain.globs import matches
from control_plane.domain.keys import Key
from control_plane.domain.prompts import VERSION_LENGTH, Release, digest_of, label_of
from control_plane.domain.switches import EVERY_TENANT, Switchboard
from control_plane.domain.text import clip, some_of, suggest
from control_plane.features.prompts.model import (
    NewPrompt,
    Prompt,
    PromptActivation,
    PromptChange,
    PromptState,
    PromptVersion,
)
from control_plane.features.switches.effect import scope_of
from control_plane.gateway import Service
from trace_store import log, prompts, switches
from trace_store.prompts import PromptKey
from trace_store.tx import Tx

_NAME = re.compile(r"\w[\w./-]{0,99}")


class Prompts(Service):
    async def push(self, caller: Key, name: str, new: NewPrompt) -> PromptVersion:
        """Content that is stored already keeps its version, and its first record."""
        key, act = self._change(caller, name, new)
        content = new.to_json()["content"]
        digest, now = digest_of(content), self._gateway.now()
        version = digest[:VERSION_LENGTH]

        def write(tx: Tx) -> PromptVersion:
            prompts.lock(tx, key)
            acts: list[Act] = []
            if prompts.content(tx, key, version) is None:
                stored = PromptStored(**act, prompt=name, version=version, digest=digest)
                prompts.add(tx, PromptVersion.of(stored, key[0], now), content)
                acts.append(stored)
            if new.activate:
                acts.extend(_release(tx, key, _activated(tx, key, version, new.share), act))
            log.append_acts(tx, key[0], now, *acts)
            return _version(tx, key, version)

        return await self._store.write(write)

    async def activate(self, caller: Key, name: str, wanted: PromptActivation) -> PromptState:
        def choose(tx: Tx, key: PromptKey) -> Release:
            return _activated(tx, key, _version(tx, key, wanted.version).version, wanted.share)

        return await self._choose(caller, name, wanted, choose)

    async def roll_back(self, caller: Key, name: str, wanted: PromptChange) -> PromptState:
        """It ends a rollout, or else goes one version further back."""

        def choose(tx: Tx, key: PromptKey) -> Release:
            release = _state(tx, key).release
            if not (before := release and release.rolled_back()):
                raise Conflict(f"No version of {name} was active before this one.")
            return before

        return await self._choose(caller, name, wanted, choose, rollback=True)

    async def list(self, caller: Key, tenant_id: str | None) -> Sequence[PromptState]:
        caller.require("auditor")
        tenant_id = caller.reach(tenant_id).tenant_id

        def read(tx: Tx) -> Sequence[PromptState]:
            by_key = defaultdict(list)
            for version in prompts.versions(tx, tenant_id):
                by_key[version.tenant_id or EVERY_TENANT, version.name].append(version)
            return [_state_of(tx, key, by_key[key]) for key in sorted(by_key)]

        return await self._store.read(read)

    async def state(self, caller: Key, name: str, tenant_id: str | None) -> PromptState:
        caller.require("auditor")
        own = caller.reach(tenant_id).tenant_id or EVERY_TENANT
        return await self._store.read(lambda tx: _state(tx, _nearest(tx, own, name)))

    async def version(self, caller: Key, name: str, start: str, tenant_id: str | None) -> Prompt:
        caller.require("auditor")
        own = caller.reach(tenant_id).tenant_id or EVERY_TENANT

        def read(tx: Tx) -> Prompt:
            key = _nearest(tx, own, name)
            return _prompt(tx, key, _version(tx, key, start).version)

        return await self._store.read(read)

    async def for_run(
        self, caller: Key, name: str, run_id: str | None, tenant_id: str | None
    ) -> Prompt:
        caller.require("agent", "auditor")
        own, now = caller.reach(tenant_id).tenant_id or EVERY_TENANT, self._gateway.now()
        if caller.agent:
            agent = (await self._gateway.policy.refresh()).policy.manifest.agents.get(caller.agent)
            if agent and agent.prompts and not any(matches(each, name) for each in agent.prompts):
                raise NotFound(f"The agent {caller.agent} has no prompt {name}.")

        def read(tx: Tx) -> Prompt:
            for key in ((own, name), (EVERY_TENANT, name)):
                if release := prompts.release(tx, key):
                    board = Switchboard(switches.in_force(tx, own, now), own, now)
                    return _prompt(
                        tx, key, _first_not_stopped(name, release.choices(run_id), board)
                    )
            _state(tx, _nearest(tx, own, name))
            raise Conflict(f"No version of the prompt {name} is active. Activate one.")

        return await self._store.read(read, own)

    def _change(
        self, caller: Key, name: str, change: PromptChange
    ) -> tuple[PromptKey, dict[str, Any]]:
        caller.require()
        if caller.agent:
            raise Forbidden("A key pinned to an agent cannot change prompts, which agents share.")
        if not _NAME.fullmatch(name):
            raise Invalid("name", "use up to 100 letters, digits and the signs _ . / -")
        tenant_id = caller.reach(change.tenant_id).tenant_id or EVERY_TENANT
        return (tenant_id, name), self._gateway.act_by(caller, change.reason)

    async def _choose(
        self,
        caller: Key,
        name: str,
        change: PromptChange,
        choose: Callable[[Tx, PromptKey], Release],
        rollback: bool = False,
    ) -> PromptState:
        key, act = self._change(caller, name, change)

        def write(tx: Tx) -> PromptState:
            prompts.lock(tx, key)
            acts = _release(tx, key, choose(tx, key), act | {"rollback": rollback})
            log.append_acts(tx, key[0], self._gateway.now(), *acts)
            return _state(tx, key)

        return await self._store.urgent_write(write)


def _activated(tx: Tx, key: PromptKey, version: str, share: float) -> Release:
    if release := prompts.release(tx, key):
        return release.activating(version, share)
    if share < 1:
        raise Conflict(f"No version of {key[1]} is active, so the other runs would get none.")
    return Release(active=version)


def _release(tx: Tx, key: PromptKey, release: Release, act: dict[str, Any]) -> Sequence[Act]:
    if release == prompts.release(tx, key):
        return []
    prompts.put_release(tx, key, release)
    return [PromptActivated(**act, prompt=key[1], release=release)]


def _first_not_stopped(name: str, choices: Sequence[str], board: Switchboard) -> str:
    for version in choices:
        if not board.stopping("prompt", label_of(name, version)):
            return version
    raise Conflict(f"Every version of the prompt {name} that was active is switched off.")


def _nearest(tx: Tx, tenant_id: str, name: str) -> PromptKey:
    """A tenant's own prompt hides the gateway's of that name."""
    found = prompts.versions(tx, tenant_id, name)
    is_shared = found and not any(version.tenant_id for version in found)
    return (EVERY_TENANT if is_shared else tenant_id), name


def _state(tx: Tx, key: PromptKey) -> PromptState:
    tenant_id, name = key
    versions = [
        v for v in prompts.versions(tx, tenant_id, name) if (v.tenant_id or "") == tenant_id
    ]
    if not versions:
        hint = suggest(name, (v.name for v in prompts.versions(tx, tenant_id) if v.name != name))
        raise NotFound(f"There is no prompt {name} for {scope_of(tenant_id)}.{hint}")
    return _state_of(tx, key, versions)


def _state_of(tx: Tx, key: PromptKey, versions: Sequence[PromptVersion]) -> PromptState:
    release = prompts.release(tx, key)
    return PromptState(name=key[1], tenant_id=key[0] or None, release=release, versions=[*versions])


def _version(tx: Tx, key: PromptKey, given: str) -> PromptVersion:
    """By `active`, by its label, or by as much of its start as tells it from the others."""
    state = _state(tx, key)
    start = given.removeprefix(label_of(key[1], ""))
    if given == "active" and state.release:
        start = state.release.active
    found = [each for each in state.versions if each.version.startswith(start)]
    if len(found) > 1:
        raise Conflict(f"{given} starts several versions: {some_of(v.version for v in found)}.")
    if not found:
        raise NotFound(f"The prompt {key[1]} has no version {clip(given)}.")
    return found[0]


def _prompt(tx: Tx, key: PromptKey, version: str) -> Prompt:
    label, content = label_of(key[1], version), prompts.content(tx, key, version)
    return Prompt(name=key[1], version=version, prompt_version=label, content=content)
