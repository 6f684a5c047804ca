"""A search: rank what the run may read, then let the retrieval checkpoint have the last word."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from control_plane.decide.evaluate import Evaluator
from control_plane.domain.decisions import Check
from control_plane.domain.globs import Globs
from control_plane.domain.keys import Key
from control_plane.domain.limits import TooHeavy
from control_plane.domain.state import Run
from control_plane.domain.step import RunFields, Step
from control_plane.domain.switches import Switchboard
from control_plane.features.search import ranking
from control_plane.features.search.model import Findings, FoundPassage, Search
from control_plane.features.search.ranking import Hit
from control_plane.features.search.readable import Readable
from control_plane.features.search.vectors import Meaning, Vectors
from control_plane.gateway import Service, new_id
from control_plane.proposals.context import Policy
from trace_store import switches
from trace_store.tx import Tx

_SHIPPED = {"retrieval.access", "retrieval.budget", "retrieval.freshness"}
_MOST_TRIED = 1000
_PATIENT_SECONDS = 120
"""For the search that brings a large tenant's vectors into this process."""


class Searches(Service):
    async def search(self, caller: Key, search: Search, traceparent: str | None) -> Findings:
        caller.require("admin" if search.dry_run else "agent")
        search = search.model_copy(update={"run_id": search.run_id or f"run_{new_id()}"})
        evaluator = self._gateway[Evaluator]
        opening = await evaluator.rehearse(caller, _step(search, []))  # says who the run is
        is_stopped = opening.evaluation.decision == "deny"
        hits = [] if is_stopped else await self._choose(caller, search, opening.run)
        if search.dry_run:
            reply = (await evaluator.rehearse(caller, _step(search, hits))).evaluation
        else:
            reply = await evaluator.evaluate(caller, _step(search, hits), None, traceparent)
        admitted = [
            FoundPassage(**dict(hit.retrieval), score=round(hit.score, 6))
            for hit, check in zip(hits, reply.checks, strict=True)
            if check.decision == "allow"
        ]
        return Findings(**dict(reply), passages=admitted[: search.limit])

    async def _choose(self, caller: Key, search: Search, run: Run) -> list[Hit]:
        """Where the user's own rules filter, more are tried in dry steps until enough pass.

        The best of those that failed stay in, so that the real step shows what the rules did.
        """
        # The opening step has brought the policy up to date.
        async with self._gateway.policy.use() as loaded:
            policy, count = loaded.policy, search.limit
        meaning = await self._gateway[Vectors].of_query(
            search.query, run, policy.manifest.memory.keep
        )
        hits = await self._rank(search, meaning, run, policy, count)
        if _SHIPPED.issuperset(policy.names["retrieval"]):
            return hits
        passes: dict[tuple[str, str | None], bool] = {}
        while True:
            new = [hit for hit in hits if _name(hit) not in passes]
            checks = await self._try(caller, search, new)
            passes |= {_name(h): c.decision == "allow" for h, c in zip(new, checks, strict=True)}
            passing = [hit for hit in hits if passes[_name(hit)]][: search.limit]
            is_all = len(hits) < count or count == _MOST_TRIED
            if (
                len(passing) == search.limit
                or is_all
                or any(c.has("budget_exceeded") for c in checks)
            ):
                first = hits[: search.limit]
                return first + [hit for hit in passing if hit not in first]
            count = min(4 * count, _MOST_TRIED)
            hits = await self._rank(search, meaning, run, policy, count)

    async def _try(self, caller: Key, search: Search, hits: Sequence[Hit]) -> list[Check]:
        checks, size = [], min(100, self._gateway.settings.max_proposals)
        for start in range(0, len(hits), size):
            step = _step(search, hits[start : start + size])
            checks += (await self._gateway[Evaluator].rehearse(caller, step)).evaluation.checks
        return checks

    async def _rank(
        self, search: Search, meaning: Meaning | None, run: Run, policy: Policy, count: int
    ) -> list[Hit]:
        now, only = self._gateway.now(), None if search.sources is None else Globs(search.sources)

        def read(tx: Tx, is_patient: bool = False) -> list[Hit]:
            board = Switchboard(switches.in_force(tx, run.tenant_id, now), run.tenant_id, now)
            readable = Readable(run, policy.manifest, board, now, only)
            digest = self._gateway.digest
            return ranking.best(tx, search, meaning, readable, digest, count, is_patient)

        with suppress(TooHeavy):
            return await self._store.read(read, run.tenant_id)
        patiently, turn = partial(read, is_patient=True), (run.tenant_id, "search")
        return await self._store.report(patiently, turn, _PATIENT_SECONDS)


def _step(search: Search, hits: Sequence[Hit]) -> bytes:
    fields = {name: getattr(search, name) for name in RunFields.model_fields}
    step = Step.model_construct(**fields, retrieval=[hit.retrieval for hit in hits])
    return step.model_dump_json(exclude_defaults=True).encode()


def _name(hit: Hit) -> tuple[str, str | None]:
    return hit.retrieval.source, hit.retrieval.content
