"""The services of one process, as every way in sees them."""

from contextlib import suppress

from control_plane.core.errors import Unavailable
from control_plane.core.seals import Signer
from control_plane.ports import Engines, EngineSource
from control_plane.services.active_policy import ActivePolicy
from control_plane.services.approvals import Approvals
from control_plane.services.backend import Backend
from control_plane.services.budgets import Budgets
from control_plane.services.bundles import Bundles
from control_plane.services.catalogue import Catalogue
from control_plane.services.erasure import Eraser
from control_plane.services.evaluate import Evaluator
from control_plane.services.feed import Feed
from control_plane.services.keys import Keys
from control_plane.services.review import Review
from control_plane.services.runs import Runs
from control_plane.services.seals import Seals
from control_plane.services.switches import Switches
from control_plane.services.versions import Versions
from control_plane.telemetry.reporter import Reporter
from trace_store.probe import WriteProbe


class Gateway:
    def __init__(
        self,
        backend: Backend,
        engines: Engines,
        reporter: Reporter,
        signer: Signer | None = None,
        external: EngineSource | None = None,
    ) -> None:
        """`external` takes over live decisions. Checks and rehearsals stay with `engines`."""
        self.backend, self.engines = backend, engines
        self.metrics = reporter.metrics
        self.policy = ActivePolicy(backend.store, external or engines)
        self.bundles = Bundles(backend.store, engines)
        self.evaluator = Evaluator(backend, self.policy, reporter)
        self.versions = Versions(backend, self.policy)
        self.keys = Keys(backend)
        self.runs = Runs(backend)
        self.approvals = Approvals(backend)
        self.budgets = Budgets(backend, self.policy)
        self.catalogue = Catalogue(backend, self.policy)
        self.switches = Switches(backend, self.policy)
        self.review = Review(backend)
        self.feed = Feed(backend)
        self.eraser = Eraser(backend)
        self.seals = Seals(backend, signer)
        self._probe = WriteProbe(backend.store)

    async def require_ready(self) -> str:
        """Returns the active policy version, if the store takes a write and the engine answers."""
        await self.policy.refresh()
        await self._probe.require_writable()
        async with self.policy.use() as loaded:
            if not await loaded.engine.is_ready():
                raise Unavailable("The policy engine is not answering.")
            return loaded.policy.version

    async def close(self) -> None:
        await self.evaluator.drain()
        await self.policy.close()
        with suppress(Unavailable):  # the next gateway to run seals it instead
            await self.seals.catch_up()
