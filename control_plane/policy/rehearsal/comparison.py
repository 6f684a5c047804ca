"""Where a candidate's decisions depart from the record's, or from another candidate's."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from control_plane.domain.decisions import Check, Decision, Reason, would_stop
from control_plane.domain.state import RunKey
from control_plane.policy.rehearsal.reports import Cause, Change, Credit, ReplayReport

_BY_STRICTNESS = ("allow", "escalate", "deny")


class Place(NamedTuple):
    run: RunKey
    step: int
    nth: int


class Rejudged(NamedTuple):
    recorded: Check
    check: Check


Outcomes = Mapping[Place, Rejudged | str]
"""A string says why that check could not be judged again."""


class _Stance(NamedTuple):
    decision: Decision
    grounds: list[Reason]

    @classmethod
    def of(cls, check: Check) -> "_Stance":
        return cls(check.decision, [r for r in check.reasons if r.effect == check.decision])

    @classmethod
    def if_enforced(cls, check: Check) -> "_Stance":
        found = would_stop(check.reasons)
        return cls(found[0].would_be or check.decision, found) if found else cls.of(check)


@dataclass
class Comparison:
    """It keeps only the differences."""

    _replayed: int = 0
    _skipped: Counter[str] = field(default_factory=Counter)
    _changed: dict[Place, Change] = field(default_factory=dict)
    _would_be: dict[Place, Change] = field(default_factory=dict)

    def add(self, outcomes: Outcomes, baseline: Outcomes | None = None) -> None:
        for place, outcome in outcomes.items():
            other = None if baseline is None else baseline[place]
            if isinstance(outcome, str):
                self._skipped[outcome] += 1
            elif isinstance(other, str):
                self._skipped[other] += 1
            else:
                self._compare(place, outcome, other.check if other else None)

    def _compare(self, place: Place, outcome: Rejudged, rival: Check | None) -> None:
        self._replayed += 1
        recorded, check = outcome
        if (before := rival or recorded).decision != check.decision:
            self._changed[place] = _change(place, check, _Stance.of(before), _Stance.of(check))
        if would_stop(check.reasons) or (rival and would_stop(rival.reasons)):
            was = _Stance.if_enforced(rival) if rival else _Stance.of(check)
            if was.decision != (would := _Stance.if_enforced(check)).decision:
                self._would_be[place] = _change(place, check, was, would)

    def report(self) -> ReplayReport:
        changed, would_be = (
            [found[place] for place in sorted(found)] for found in (self._changed, self._would_be)
        )
        return ReplayReport(
            replayed=self._replayed,
            changed=changed,
            by_rule=_credits(changed) or None,
            would_be=would_be or None,
            would_be_by_rule=_credits(would_be) or None,
            not_replayable=self._skipped.total(),
            not_replayable_because=dict(self._skipped),
        )


def _change(place: Place, check: Check, before: _Stance, after: _Stance) -> Change:
    stricter = max(before, after, key=lambda stance: _BY_STRICTNESS.index(stance.decision))
    causes = dict.fromkeys(Cause(policy=r.policy, code=r.code) for r in stricter.grounds)
    first = (after.grounds or before.grounds)[0]
    return Change(
        **place.run._asdict(),
        **check.model_dump(include={"boundary", "subject", "call_id"}),
        step=place.step,
        before=before.decision,
        after=after.decision,
        policy=first.policy,
        code=first.code,
        causes=list(causes),
        reasons=check.reasons,
    )


def _credits(changes: Sequence[Change]) -> list[Credit]:
    """The busiest rule first."""
    runs: dict[tuple[Cause, Decision, Decision], list[RunKey]] = defaultdict(list)
    for change in changes:
        for cause in change.causes:
            runs[cause, change.before, change.after].append(RunKey(change.tenant_id, change.run_id))
    credits = (
        Credit(**dict(cause), before=before, after=after, count=len(each), runs=len(set(each)))
        for (cause, before, after), each in runs.items()
    )
    return sorted(credits, key=lambda credit: -credit.count)
