"""Replay: the log, in the order of its commits, judged again under a candidate policy."""

import asyncio
from collections.abc import AsyncIterable, Iterator
from dataclasses import dataclass, replace

from control_plane.domain import events as e
from control_plane.domain.manifest import AFTER_THE_FACT, Manifest
from control_plane.domain.state import RunKey
from control_plane.policy.rehearsal.comparison import Comparison, Outcomes
from control_plane.policy.rehearsal.graded_rulings import GradedRulings
from control_plane.policy.rehearsal.history_page import History
from control_plane.policy.rehearsal.recorded import RecordedStep, Timed
from control_plane.policy.rehearsal.reports import ReplayReport
from control_plane.policy.rehearsal.rerun import Rerun, Shared
from control_plane.policy.rehearsal.sandbox import Sandbox

_LARGEST_WAVE = 64
_FOR_EVER = 10**10


@dataclass(frozen=True)
class _Move:
    rerun: Rerun
    recorded: RecordedStep | Timed
    order: tuple[object, ...]
    """It must come after every earlier move that has one of these."""


def look_back(*manifests: Manifest) -> int | None:
    """For how many seconds before the first run other runs' spending can still matter."""
    shared = [budget for each in manifests for budget in each.budgets if budget.per != "run"]
    spans = (int(b.window.total_seconds()) if b.window else _FOR_EVER for b in shared)
    return max(spans, default=None)


async def replay(pages: AsyncIterable[History], *boxes: Sandbox) -> ReplayReport:
    """The first candidate is compared with the second, or without one with the record."""
    candidates, comparison = [_Candidate(box) for box in boxes], Comparison()
    rulings = GradedRulings()
    async for page in pages:
        rulings.add(page)
        comparison.add(*await asyncio.gather(*(each.judge(page) for each in candidates)))
    report = comparison.report()
    return report.model_copy(update={"graded": rulings.among(report.changed)})


class _Candidate:
    """It holds only the runs that are open at each point of the log, and those above them."""

    def __init__(self, box: Sandbox) -> None:
        policy = box.prepare.policy
        self._box, self._manifest = box, policy.manifest.model_copy(update={"tripwires": {}})
        self._shared = Shared(replace(box.prepare, policy=replace(policy, manifest=self._manifest)))
        self._reruns: dict[RunKey, Rerun] = {}

    async def judge(self, page: History) -> Outcomes:
        manifest, shared = self._manifest, self._shared
        watched = {budget.counter for budget in manifest.budgets if budget.per != "run"}
        moves = [_ordered(*move, watched, manifest) for move in _moves(page, self._reruns, shared)]
        for wave in _waves(moves):
            await self._box.run([move.rerun.play(move.recorded) for move in wave])
        outcomes, shared.outcomes = shared.outcomes, {}
        return outcomes


def _moves(
    page: History, reruns: dict[RunKey, Rerun], shared: Shared
) -> Iterator[tuple[Rerun, RecordedStep | Timed]]:
    for event in page.events:
        past = page.runs[event.run]
        key = RunKey(past.tenant_id, past.run_id)
        if key not in reruns:
            parent_id = past.family.parent_id if past.family else None
            parent = reruns.get(RunKey(past.tenant_id, parent_id)) if parent_id else None
            reruns[key] = Rerun(shared, past, event.seq == 1, parent)
            if parent and parent.is_over:
                del reruns[parent.key]
        rerun = reruns[key]
        if event.seq == past.last_seq:
            rerun.children = past.family.children if past.family else 0
            if rerun.is_over:
                del reruns[key]
        shape = e.PAYLOADS.get(event.type)
        body = shape.model_validate_json(event.payload) if shape else None
        if move := rerun.gatherer.add(event.at, body):
            yield rerun, move


def _ordered(
    rerun: Rerun, recorded: RecordedStep | Timed, watched: set[str], manifest: Manifest
) -> _Move:
    order: list[object] = [rerun.family]
    if isinstance(recorded, RecordedStep):
        tenant_id = rerun.key.tenant_id
        order += [
            (tenant_id, key) for c in recorded.checks if (key := c.proposal.get("idempotencyKey"))
        ]
        if watched and _may_touch(recorded, watched, manifest):
            order.append(tenant_id)
    return _Move(rerun, recorded, tuple(order))


def _may_touch(step: RecordedStep, watched: set[str], manifest: Manifest) -> bool:
    """Whether it could read or change a counter that other runs share."""
    if watched & {"toolCalls", "retrievals", *AFTER_THE_FACT}:
        return True
    for body in step.bodies:
        if isinstance(body, e.ResultReported) and body.status == "failed":
            return True
        if isinstance(body, e.ProposalChecked) and body.check.boundary == "tool":
            counters = {charge.counter for charge in body.charges}
            if use := manifest.tool_use(body.check.subject, body.proposal["arguments"]):
                counters |= {*use.rules.spends, *(["writes"] if use.rules.has_effects else [])}
            if counters & watched:
                return True
    return False


def _waves(moves: list[_Move]) -> Iterator[list[_Move]]:
    """Moves that cannot affect each other go together, and share their queries to OPA."""
    waves: list[list[_Move]] = []
    earliest: dict[object, int] = {}
    for move in moves:
        index = max(earliest.get(name, 0) for name in move.order)
        while index < len(waves) and len(waves[index]) == _LARGEST_WAVE:
            index += 1
        if index == len(waves):
            waves.append([])
        waves[index].append(move)
        earliest.update(dict.fromkeys(move.order, index + 1))
    return iter(waves)
