"""Budget arithmetic. Sums are made here, in `Decimal`, because Rego's addition rounds."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Context, Decimal
from typing import Literal, NamedTuple

from control_plane.domain.manifest import Budget, Scope
from control_plane.domain.model import Maybe, Number, Record
from control_plane.domain.times import Duration

# Wide enough that no sum of JSON numbers is ever rounded.
EXACT = Context(prec=10_000)
ORIGIN = datetime(2001, 1, 1, tzinfo=UTC)
"""Windows are counted from here. It was a Monday."""


class Charge(Record):
    """An amount added to one counter. It is kept with a call so that it can be given back."""

    counter: str
    amount: Decimal
    per: Scope = "run"
    window: Maybe[Duration] = None
    starts_at: Maybe[datetime] = None

    @property
    def is_shared(self) -> bool:
        """A run's plain totals live in the run. Every other counter has a row of its own."""
        return self.per != "run" or self.window is not None


class Bucket(NamedTuple):
    """Names a shared counter. It leaves out the limit, so it outlives a policy version."""

    tenant_id: str
    counter: str
    per: Scope | Literal["below"]
    """`below` counts the runs below the holder that have seen something."""
    window_seconds: int
    starts_at: datetime
    holder: str


class Leeway(NamedTuple):
    """How far other runs may move a shared counter before a step's rulings would differ."""

    may_fall: bool = True
    may_rise_by: Decimal | None = None

    def narrowed(self, spare: Decimal | None) -> "Leeway":
        """By one more ruling, which found this much to spare, or `None` if it found no room."""
        if spare is None:
            return self._replace(may_fall=False)
        return self._replace(
            may_rise_by=min(spare, spare if self.may_rise_by is None else self.may_rise_by)
        )


def window_start(window: timedelta | None, now: datetime) -> datetime:
    return now - (now - ORIGIN) % window if window else ORIGIN


def window_seconds(window: timedelta | None) -> int:
    return int(window.total_seconds()) if window else 0


def resets_at(budget: Budget, now: datetime) -> datetime | None:
    return window_start(budget.window, now) + budget.window if budget.window else None


def charge_to(budget: Budget, amount: Decimal, now: datetime) -> Charge:
    starts_at = window_start(budget.window, now) if budget.window else None
    return Charge(
        counter=budget.counter,
        amount=amount,
        per=budget.per,
        window=budget.window,
        starts_at=starts_at,
    )


def charges_for(
    amounts: Mapping[str, Decimal], budgets: Sequence[Budget], now: datetime
) -> list[Charge]:
    """The run's own totals, and each counter that a budget watches, once each."""
    own = [Charge(counter=counter, amount=amount) for counter, amount in amounts.items()]
    shared = [b for b in budgets if b.is_shared and b.counter in amounts]
    return own + list(dict.fromkeys(charge_to(b, amounts[b.counter], now) for b in shared))


def left(limit: Decimal, used: Decimal) -> Decimal:
    return max(EXACT.subtract(limit, used), Decimal(0))


def as_number(amount: Decimal) -> Number:
    return int(amount) if amount == amount.to_integral_value() else float(amount)


class Overrun(Record):
    """A budget that has no room for this proposal."""

    counter: str
    per: Scope
    window: Maybe[str] = None
    limit: Number
    used: Number
    left: Number
    requested: Number
    resets_at: Maybe[str] = None
    root_run_id: Maybe[str] = None
    """Set when the runs of one family share the budget: the run at its top."""
