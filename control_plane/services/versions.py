"""Storing policy versions and choosing the active one."""

from control_plane.core.events import PolicyActivated, PolicyPublished
from control_plane.services.active_policy import Compiled
from control_plane.services.backend import Backend
from trace_store import log, policies, settings
from trace_store.tx import Tx

_AT_START = "esclusa serve"


async def deploy(backend: Backend, compiled: Compiled) -> None:
    """Activate a version only if it was never stored, so that a restart undoes no rollback."""
    version = compiled.policy.version

    def write(tx: Tx) -> None:
        settings.lock(tx)
        previous, now = policies.active(tx), backend.now()
        if previous and policies.get(tx, version):
            return
        policies.add(tx, compiled.bundle.files, compiled.policy.names, _AT_START, now)
        policies.activate(tx, version)
        published = PolicyPublished(by=_AT_START, version=version)
        activated = PolicyActivated(by=_AT_START, version=version, previous=previous)
        log.append_acts(tx, None, now, published, activated)

    await backend.store.write(write)
