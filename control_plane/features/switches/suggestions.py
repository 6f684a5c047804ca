"""The names that a switch could be set on, for someone who is typing one in a hurry."""

from collections.abc import Iterable
from contextlib import suppress

from control_plane.domain.errors import Unavailable
from control_plane.domain.keys import Key
from control_plane.domain.switches import Kind
from control_plane.features.switches.effect import declared_in
from control_plane.gateway import Service
from trace_store import runs

_RUNS_READ = 2000
_SECONDS = 1


class Suggestions(Service):
    async def names(self, caller: Key) -> dict[Kind, list[str]]:
        """Those that the policy declares, and those in the newest runs within the key's pins."""
        caller.require()
        policy, recent = await self._gateway.policy.at_hand(), []
        with suppress(Unavailable):  # a slow read must not stand between anyone and a switch
            recent = await self._store.report(
                lambda tx: runs.recent_labels(tx, caller.reach(), _RUNS_READ),
                (caller.tenant_id, "suggestions"),
                _SECONDS,
            )
        found: dict[Kind, Iterable[str | None]] = {
            **declared_in(policy),
            "source": policy.manifest.all_sources,
            "tenant": (each.tenant_id for each in recent),
            "model": (each.model for each in recent),
            "prompt": (each.prompt_version for each in recent),
        }
        if caller.agent:
            found = {"agent": [caller.agent], "tenant": found["tenant"]}
        return {kind: sorted(set(filter(None, names))) for kind, names in found.items()}
