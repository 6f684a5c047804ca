"""What Rego is told of the run and its budgets. Users' rules depend on it: only add to it."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

from control_plane.domain import budgets
from control_plane.domain.budgets import Bucket, Leeway, Overrun
from control_plane.domain.conversation import Said
from control_plane.domain.delegation import Delegator
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import AFTER_THE_FACT, BUILT_IN_COUNTERS, Budget, Manifest, Route
from control_plane.domain.model import JsonObject, Maybe, Number, Record
from control_plane.domain.state import Seen
from control_plane.domain.times import format_duration, to_second

_ANY = Decimal("1e-400")
"""What is counted after the fact needs only some room. This is less than any JSON number."""
_NOTHING_YET = dict.fromkeys(BUILT_IN_COUNTERS, 0)


class RunFacts(Record):
    id: str
    tenant_id: str
    agent: str
    user_or_event: str
    roles: list[str]
    goal: str
    route: Route
    model: Maybe[str] = None
    prompt_version: Maybe[str] = None
    parent_run_id: Maybe[str] = None
    delegators: list[Delegator]
    """The runs above it, from the root down. Empty unless it was delegated."""
    started_at: datetime
    step: int
    """This step's number, from 1."""
    counters: dict[str, Number]
    """The run's totals before this proposal. Every built-in counter is present."""
    seen: Seen
    facts: JsonObject
    """What `remember` rules have written."""
    last_user_message: Maybe[str] = None
    last_assistant_message: Maybe[str] = None
    """The one that the user's last message answered."""


class Input(Record):
    now: datetime
    """RFC 3339, in UTC. The only clock that a rule has."""
    run: RunFacts


class MessageInput(Input):
    message: Said


def run_facts(journal: Journal) -> RunFacts:
    run = journal.run
    turns = run.conversation
    totals = {name: budgets.as_number(total) for name, total in run.counters.items()}
    return RunFacts(
        id=run.run_id,
        tenant_id=run.tenant_id,
        agent=run.agent,
        user_or_event=run.user,
        delegators=run.delegation.delegators if run.delegation else [],
        started_at=run.started_at,
        step=run.steps + 1,
        counters={**_NOTHING_YET, **totals, "seconds": _since(journal, run.started_at)},
        seen=run.seen,
        facts=run.facts,
        last_user_message=journal.text_at(turns.user if turns else None),
        last_assistant_message=journal.text_at(turns.answered if turns else None),
        **vars(run.setting),
    )


def budgets_on(manifest: Manifest, amounts: Mapping[str, Decimal]) -> list[Budget]:
    """A proposal that spends nothing, such as the final answer, is free of every budget."""
    watched = (*amounts, *AFTER_THE_FACT) if amounts else ()
    return [budget for budget in manifest.budgets if budget.counter in watched]


def overruns(journal: Journal, manifest: Manifest, amounts: Mapping[str, Decimal]) -> list[Overrun]:
    found = []
    for budget in budgets_on(manifest, amounts):
        requested = amounts.get(budget.counter, Decimal(0))
        used = _used(journal, budget)
        left = budgets.left(budget.limit, used)
        needed = _ANY if budget.counter in AFTER_THE_FACT else requested
        spare = budgets.EXACT.subtract(left, needed) if needed <= left else None
        if budget.is_shared or journal.run.root_id:
            leeway, bucket = journal.ledger.leeway, _bucket(journal, budget)
            leeway[bucket] = leeway.get(bucket, Leeway()).narrowed(spare)
        if spare is None:
            resets_at = budgets.resets_at(budget, journal.now)
            overrun = Overrun(
                counter=budget.counter,
                per=budget.per,
                window=format_duration(budget.window) if budget.window else None,
                limit=budgets.as_number(budget.limit),
                used=budgets.as_number(used),
                left=budgets.as_number(left),
                requested=budgets.as_number(requested),
                resets_at=to_second(resets_at) if resets_at else None,
                root_run_id=journal.run.root_id if budget.per == "run" else None,
            )
            found.append(overrun)
    return found


def _used(journal: Journal, budget: Budget) -> Decimal:
    if budget.counter == "seconds":
        above = journal.run.delegation
        return Decimal(_since(journal, above.root_started_at if above else journal.run.started_at))
    if not (budget.is_shared or journal.run.root_id):
        return journal.run.counters.get(budget.counter, Decimal(0))
    return journal.ledger.counters.get(_bucket(journal, budget), Decimal(0))


def _bucket(journal: Journal, budget: Budget) -> Bucket:
    return journal.run.bucket(budgets.charge_to(budget, Decimal(0), journal.now))


def _since(journal: Journal, start: datetime) -> int:
    return int((journal.now - start).total_seconds())
