"""Whether this gateway could decide a step now."""

from control_plane.domain.errors import Unavailable
from control_plane.gateway import Gateway, Service
from trace_store.probe import WriteProbe


class Readiness(Service):
    def __init__(self, gateway: Gateway) -> None:
        super().__init__(gateway)
        self._probe = WriteProbe(gateway.store)

    async def require_ready(self) -> str:
        """Returns the active policy version, if the store takes a write and the engine answers."""
        await self._gateway.policy.refresh()
        await self._probe.require_writable()
        async with self._gateway.policy.use() as loaded:
            if not await loaded.engine.is_ready():
                raise Unavailable("The policy engine is not answering.")
            return loaded.policy.version
