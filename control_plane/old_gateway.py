"""The services of one process, as every way in sees them."""

from contextlib import suppress

from control_plane.adapters.telemetry.reporter import Reporter
from control_plane.decide.evaluate import Evaluator
from control_plane.domain.errors import Unavailable
from control_plane.features.approvals.service import Approvals
from control_plane.features.budgets.service import Budgets
from control_plane.features.catalogue.service import Catalogue
from control_plane.features.erasure.service import Eraser
from control_plane.features.feed.service import Feed
from control_plane.features.keys.service import Keys
from control_plane.features.runs.service import Runs
from control_plane.features.seals.model import Signer
from control_plane.features.seals.service import Seals
from control_plane.features.stats.service import Review
from control_plane.features.switches.service import Switches
from control_plane.gateway import Backend
from control_plane.policy.active import ActivePolicy
from control_plane.policy.bundles import Bundles
from control_plane.policy.engine import Engines, EngineSource
from control_plane.policy.versions import Versions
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
