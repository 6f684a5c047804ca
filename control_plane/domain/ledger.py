"""The slice of state that one step or act has read. `fold` says what an event does to it."""

from collections.abc import MutableMapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from control_plane.domain import events as e
from control_plane.domain.approvals import Approval
from control_plane.domain.budgets import EXACT, Bucket, Leeway
from control_plane.domain.chain import Event
from control_plane.domain.conversation import Said
from control_plane.domain.state import (
    Ancestor,
    Call,
    Claim,
    Evidence,
    KeptMemory,
    Run,
    RunKey,
    Seen,
    seen_below,
)
from control_plane.domain.switches import Switch, SwitchKey


@dataclass
class Needs:
    """What a step will read, beside its run and the switches."""

    calls: list[str]
    claims: list[str]
    counters: list[Bucket]
    tripwires: list[SwitchKey]
    approvals: list[str]
    """By action."""
    predictions: Sequence[str] = ()
    ancestors: list[str] = field(default_factory=list)
    parent_call: tuple[str, str] | None = None
    """The run and the call that a new child names."""
    memories: list[str] = field(default_factory=list)
    prompt: str | None = None
    """A `promptVersion` that must be stored."""


@dataclass
class Ledger:
    """Every value in it is immutable, so a fork is cheap and a change shows by identity."""

    runs: dict[RunKey, Run] = field(default_factory=dict)
    ancestors: dict[RunKey, Ancestor] = field(default_factory=dict)
    """Those that were not read whole."""
    calls: dict[tuple[str, str, str], Call] = field(default_factory=dict)
    claims: MutableMapping[tuple[str, str], Claim | None] = field(default_factory=dict)
    """By tenant and digest. `None` is one that was given up."""
    evidence: dict[tuple[str, str, int], Evidence] = field(default_factory=dict)
    said: dict[tuple[str, str, int], list[Said]] = field(default_factory=dict)
    """By event."""
    predictions: dict[tuple[str, str, str], e.PredictionMade | None] = field(default_factory=dict)
    """By name. `None` is a name that was settled with no prediction."""
    approvals: dict[tuple[str, str], Approval] = field(default_factory=dict)
    counters: MutableMapping[Bucket, Decimal] = field(default_factory=dict)
    switches: dict[SwitchKey, Switch] = field(default_factory=dict)
    strikes: dict[SwitchKey, tuple[datetime, ...]] = field(default_factory=dict)
    """When each tripwire was lately touched. A running tally, not part of the fold."""
    memories: dict[str, KeptMemory | None] = field(default_factory=dict)
    """By id, those that the store was asked for. `None` is one that it does not keep."""
    unknown_prompts: set[str] = field(default_factory=set)
    """Those that the store was asked for and lacks. A rehearsal has no store, and knows all."""
    events: list[Event] = field(default_factory=list)
    """What was recorded here and is yet to be stored."""

    tracers: dict[RunKey, Any] = field(default_factory=dict)
    """Each run's evidence, indexed for provenance as far as that was needed."""
    leeway: dict[Bucket, Leeway] = field(default_factory=dict)
    """A fork adds to the same map, since what is ruled in a rehearsal stands."""

    def fork(self) -> "Ledger":
        forked = Ledger(**{name: copy(part) for name, part in vars(self).items()})
        forked.leeway = self.leeway
        return forked

    def add(self, bucket: Bucket, amount: Decimal) -> None:
        self.counters[bucket] = EXACT.add(self.counters.get(bucket, Decimal(0)), amount)

    def seen_by(self, run: Run) -> Seen:
        """With what the runs below it have seen."""
        below = (what for what, _ in run.seen if self.counters.get(seen_below(run.key, what)))
        return run.seen.model_copy(update=dict.fromkeys(below, True))
