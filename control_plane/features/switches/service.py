"""Setting, lifting and listing kill switches."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

from control_plane.domain.errors import Conflict, Forbidden, Invalid, NotFound, Refusal, Unavailable
from control_plane.domain.events import SwitchLifted, SwitchSet
from control_plane.domain.globs import matches
from control_plane.domain.keys import Key
from control_plane.domain.switches import EVERY_TENANT, Kind, Switch, SwitchKey
from control_plane.domain.text import some_of
from control_plane.features.runs.spelling import Spelling
from control_plane.features.switches.effect import effect_of, names_covered, scope_of, told
from control_plane.features.switches.model import NewSwitch, SwitchInForce
from control_plane.features.switches.preview import Preview, count_affected
from control_plane.gateway import Service
from control_plane.indexing import Indexes
from control_plane.proposals.context import Policy
from trace_store import log, switches
from trace_store.tx import Tx

_PREVIEW_SECONDS = 10
_OWN_TURN = "switches"
"""What is read on the way to a switch does not queue behind other reads."""
_FIELDS = {"tenant": "tenant_id", "run": "run_id", "prompt": "prompt_version"}
"""What a kind is called among the filters on runs, where that differs."""


class Switches(Service):
    async def set(self, caller: Key, kind: Kind, name: str, wanted: NewSwitch) -> SwitchInForce:
        switch, policy, covered = await self._draft(caller, kind, name, wanted)
        act = self._gateway.act_by(caller, wanted.reason)

        def write(tx: Tx) -> SwitchInForce:
            switches.lock(tx, [switch.key])
            replaced = _in_its_place(tx, switch)
            if replaced and not wanted.replace:
                raise Conflict(
                    f"Nothing was changed, since this would replace {told(replaced)}",
                    standing=replaced.to_json(),
                )
            switches.put(tx, switch)
            log.append_acts(tx, switch.tenant_id, switch.set_at, SwitchSet(**act, switch=switch))
            effect = effect_of(tx, policy, switch, covered)
            if replaced:
                effect += f" This replaced {told(replaced)}"
            return SwitchInForce(**dict(switch), effect=effect, replaced=replaced)

        return await self._store.urgent_write(write)

    async def preview(
        self, caller: Key, kind: Kind, name: str, wanted: NewSwitch, period: timedelta
    ) -> Preview:
        """Refuses whatever `set` would, and changes nothing."""
        switch, policy, covered = await self._draft(caller, kind, name, wanted)
        reach, since = caller.reach(switch.tenant_id), switch.set_at - period
        effect, replaces = await self._store.read(
            lambda tx: (effect_of(tx, policy, switch, covered), _in_its_place(tx, switch)),
            _OWN_TURN,
        )
        counts = None
        # A slow count must not stand between anyone and the switch.
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(self._gateway[Indexes].catch_up(), _PREVIEW_SECONDS)
            counts = await self._store.report(
                lambda tx: count_affected(tx, reach, since, switch, covered),
                (caller.tenant_id, _OWN_TURN),
                _PREVIEW_SECONDS,
            )
        return Preview(switch=switch, effect=effect, replaces=replaces, counts=counts)

    def may_change(self, caller: Key, kind: Kind, name: str, tenant_id: str | None) -> bool:
        """Whether the key can set and lift this very switch."""
        try:
            return self._key(caller, kind, name, tenant_id).tenant_id == (tenant_id or EVERY_TENANT)
        except Refusal:
            return False

    async def lift(
        self,
        caller: Key,
        kind: Kind,
        name: str,
        tenant_id: str | None,
        reason: str,
        only: str | None = None,
    ) -> None:
        def write(key: SwitchKey, tx: Tx) -> bool:
            act, taken = self._gateway.act_by(caller, reason), switches.take(tx, key, only)
            lifted = [SwitchLifted(**act, switch=switch) for switch in taken]
            log.append_acts(tx, key.tenant_id, self._gateway.now(), *lifted)
            return bool(lifted)

        keys = [key := await self._key_as_meant(caller, kind, name, tenant_id)]
        with suppress(Refusal):  # one that was stored with space around its name goes by that name
            keys.insert(0, self._key(caller, kind, name, tenant_id))
        for each in dict.fromkeys(keys):
            if await self._store.urgent_write(partial(write, each)):
                return
        others = [_describe(s) for s in await self.list(caller) if s.kind == kind]
        whose = f" by {only}" if only else ""
        raise NotFound(
            f"No switch is set{whose} on the {kind} {name} for {scope_of(key.tenant_id)}. "
            f"Those of this kind that are set: {some_of(others)}."
        )

    async def list(self, caller: Key, tenant_id: str | None = None) -> list[Switch]:
        """Those that hold for the tenant, whoever set them."""
        caller.require("auditor", "approver")
        tenant_id = await self._gateway[Spelling].tenant(caller, tenant_id)
        tenant_id, now = caller.reach(tenant_id).tenant_id, self._gateway.now()
        found = await self._store.read(lambda tx: switches.in_force(tx, tenant_id, now), _OWN_TURN)
        shown = (s for s in found if not tenant_id or s.kind != "tenant" or s.covers(tenant_id))
        return sorted(shown, key=lambda switch: switch.set_at, reverse=True)

    async def _draft(
        self, caller: Key, kind: Kind, name: str, wanted: NewSwitch
    ) -> tuple[Switch, Policy, Sequence[str]]:
        key = await self._key_as_meant(caller, kind, name, wanted.tenant_id)
        now = self._gateway.now()
        if kind == "policy" and wanted.mode is None:
            raise Invalid(
                "mode", "say block (deny all at its boundary) or bypass (skip the policy)"
            )
        if kind != "policy" and wanted.mode == "bypass":
            raise Invalid("mode", "only a policy can be bypassed; leave it out")
        if wanted.expires_at and wanted.expires_at <= now:
            raise Invalid("expiresAt", "it is in the past, so the switch would stop nothing")
        switch = Switch(
            kind=kind,
            name=key.name,
            tenant_id=key.tenant_id or None,
            mode=wanted.mode if kind == "policy" else None,
            reason=self._gateway.mask(wanted.reason),
            set_by=caller.name,
            set_at=now,
            expires_at=wanted.expires_at,
        )
        policy = await self._gateway.policy.at_hand()
        try:
            return switch, policy, names_covered(policy, switch)
        except NotFound:
            policy = (await self._gateway.policy.refresh()).policy
            return switch, policy, names_covered(policy, switch)

    async def _key_as_meant(
        self, caller: Key, kind: Kind, name: str, tenant_id: str | None
    ) -> SwitchKey:
        caller.require()
        spelling = self._gateway[Spelling]
        tenant_id = await spelling.tenant(caller, tenant_id)
        name = await spelling.name(caller, tenant_id, _FIELDS.get(kind, kind), name)
        return self._key(caller, kind, name, tenant_id)

    def _key(self, caller: Key, kind: Kind, name: str, tenant_id: str | None) -> SwitchKey:
        caller.require()
        tenant_id = caller.reach(tenant_id).tenant_id
        if caller.agent and (kind, name) != ("agent", caller.agent):
            raise Forbidden(
                f"This key is pinned to {caller.agent}, and can switch only that agent."
            )
        if kind == "run" and tenant_id is None:
            raise Invalid("tenantId", "a run's id is unique only within its tenant, so name it")
        if kind == "tenant" and tenant_id and not matches(name, tenant_id):
            raise NotFound(f"There is no tenant {name} within {tenant_id}.")
        mask = self._gateway.mask
        return SwitchKey(mask(tenant_id or EVERY_TENANT), kind, mask(name))


def _in_its_place(tx: Tx, switch: Switch) -> Switch | None:
    standing = switches.in_force(tx, switch.key.tenant_id, switch.set_at)
    return next((each for each in standing if each.key == switch.key), None)


def _describe(switch: Switch) -> str:
    return f"{switch.name} for {scope_of(switch.tenant_id)} ({switch.origin})"
