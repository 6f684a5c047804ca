"""Comparing groups of runs by a grade."""

from collections.abc import Sequence

from control_plane.domain.errors import Conflict
from control_plane.domain.grades import RULING
from control_plane.domain.keys import Key, Reach
from control_plane.domain.prompts import parts_of
from control_plane.features.compare import inference
from control_plane.features.compare.model import Comparison, Difference, Group, Question, Split
from control_plane.features.compare.splits import splits_in
from control_plane.gateway import Service
from control_plane.indexing import Indexes
from trace_store import comparisons, run_filter
from trace_store.comparisons import Totals
from trace_store.tx import Tx

_SECONDS = 60
_NAMES = 100


class Comparisons(Service):
    async def compare(self, caller: Key, question: Question) -> Comparison:
        caller.require("auditor", "approver")
        reach = caller.reach(question.tenant_id)
        await self._gateway[Indexes].catch_up()
        return await self._store.report(
            lambda tx: self._compare(tx, reach, question), caller.tenant_id, _SECONDS
        )

    async def grade_names(self, caller: Key, tenant_id: str | None) -> list[str]:
        """What there is to compare by. The grade `ruling` is of checks, and so comes last."""
        caller.require("auditor", "approver")
        reach = caller.reach(tenant_id)
        names = await self._store.report(
            lambda tx: comparisons.grade_names(tx, reach, _NAMES), caller.tenant_id, _SECONDS
        )
        return sorted(names, key=lambda name: name == RULING)

    def _compare(self, tx: Tx, reach: Reach, question: Question) -> Comparison:
        conditions = run_filter.meeting(question.runs, self._gateway.digest, self._gateway.moment())
        if question.during_rollout:
            if not (splits := _splits(tx, reach, question, question.pair)):
                raise Conflict(f"No rollout has split runs between {' and '.join(question.pair)}.")
            conditions += comparisons.started_in(splits[-1])

        found = comparisons.totals(tx, reach, question, conditions)
        splits = _splits(tx, reach, question, question.pair or [each.value for each in found])
        is_random = any(all(_lies_in(each, split) for each in found) for split in splits)
        return Comparison(
            by=question.by,
            grade=question.grade,
            groups=[_group(each) for each in found[: question.limit]],
            more_groups=len(found) > question.limit,
            difference=_difference(question, found) if question.pair else None,
            randomized=is_random and not question.selects_by_outcome,
            rollout=splits[-1] if splits else None,
        )


def _splits(tx: Tx, reach: Reach, question: Question, values: Sequence[str | None]) -> list[Split]:
    labels = [value for value in values if value]  # some runs may name no prompt
    if question.by != "promptVersion" or len(labels) != 2:
        return []
    name, _ = parts_of(labels[0])
    return splits_in(comparisons.acts_on_prompts(tx, reach.tenant_id, name), labels)


def _lies_in(group: Totals, split: Split) -> bool:
    return (
        group.value is not None
        and split.since <= group.first_start
        and (split.until is None or group.last_start < split.until)
        and (split.tenant_id is None or group.tenants == {split.tenant_id})
    )


def _group(totals: Totals) -> Group:
    sample = totals.sample
    return Group(
        value=totals.value,
        runs=totals.runs,
        graded=sample.size if sample else 0,
        mean=sample.mean if sample else None,
        interval=inference.interval_of(sample) if sample else None,
        denial_rate=totals.denied / totals.runs,
        cost_usd=totals.cost_usd,
    )


def _difference(question: Question, found: Sequence[Totals]) -> Difference:
    samples, (baseline, candidate) = {each.value: each.sample for each in found}, question.pair
    old, new = samples.get(baseline), samples.get(candidate)
    return Difference(
        baseline=baseline,
        candidate=candidate,
        estimate=new.mean - old.mean if old and new else None,
        interval=inference.difference(old, new) if old and new else None,
        verdict=inference.verdict_on(old, new, question.lower_is_better)
        if old and new
        else "too_few",
    )
