"""An answer's claims are weighed ahead of its transaction, off the event loop."""

import asyncio

from control_plane.decide.prepare import Prepared
from control_plane.domain.ledger import Ledger, Needs
from control_plane.domain.model import Json
from control_plane.domain.step import OUTPUT_PREFIX
from control_plane.gateway import Gateway
from control_plane.proposals.answer import AnswerCase
from control_plane.proposals.answer_claims import Entail
from control_plane.proposals.retrieval import RetrievalCase
from trace_store import ledgers, runs
from trace_store.tx import Tx


async def weigh_ahead(gateway: Gateway, prepared: Prepared, entail: Entail | None) -> None:
    """If the evidence turns out otherwise under the lock, a claim is weighed again by its words."""
    answer = prepared.cases[-1] if prepared.cases else None
    if not (isinstance(answer, AnswerCase) and answer.claims):
        return

    def read(tx: Tx) -> tuple[str | None, list[str], Ledger]:
        ledger = Ledger()
        for run in runs.by_key(tx, [prepared.run]):
            needs = Needs(evidence={(run.key, source) for source in answer.cites(run)})
            ledgers.load_evidence(tx, ledger, needs)
            return run.agent, run.numbered_sources, ledger
        return prepared.identity.caller.agent or prepared.identity.agent, [], ledger

    name, numbered, ledger = await gateway.store.read(read)
    agent = prepared.context.manifest.agents.get(name or "")
    if agent is None or agent.claims == "off":
        return
    retrievals = [case for case in prepared.cases if isinstance(case, RetrievalCase)]
    evidence: list[tuple[str, Json]] = [
        *((item.source, item.content) for _, item in sorted(ledger.evidence.items())),
        *((OUTPUT_PREFIX + r.call_id, r.output) for r in prepared.results if r.status == "success"),
        *((case.subject, case.content) for case in retrievals),
    ]
    numbered = [case.subject for case in retrievals] or numbered
    await asyncio.to_thread(answer.weigh_ahead, numbered, evidence, entail)
