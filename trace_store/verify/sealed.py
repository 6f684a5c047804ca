"""The log as a whole: has it gaps, and does it still say what was sealed?"""

from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import select

from control_plane.domain.seals import Head, Seal, heads_of
from trace_store import log, seals
from trace_store.tables import events
from trace_store.tx import Tx
from trace_store.verify.findings import Damage, in_run


def check_positions(tx: Tx) -> Iterator[Damage]:
    last = 0
    for (position,) in tx.stream(select(events.c.position).order_by(events.c.position), 10_000):
        if position != last + 1:
            yield _gap(last + 1, position - 1)
        last = position
    if (head := log.head(tx)) > last:
        yield _gap(last + 1, head)
    elif head < last:
        yield Damage(problem=f"the events past position {head} were not committed by a gateway")


class SealChecker:
    def __init__(self, tx: Tx, trusted_keys: Collection[str]) -> None:
        self._tx, self._trusted_keys = tx, trusted_keys
        self.sealed_through = 0

    def check_stored(self) -> Iterator[Damage]:
        previous = ""
        for seal in seals.past(self._tx):
            yield from self._check(seal)
            if seal.is_signed() and seal.says.previous != previous:
                first = seal.says.first_position
                yield Damage(problem=f"the seal before position {first} is missing or was replaced")
            previous = seal.digest

    def check_exported(self, exported: Iterable[Seal]) -> Iterator[Damage]:
        """A copy kept elsewhere shows what was taken out of the database together with its seal."""
        for seal in exported:
            stored = seals.past(self._tx, seal.says.last_position - 1, limit=1)
            if list(stored) != [seal]:
                last = seal.says.last_position
                yield Damage(problem=f"the exported seal of position {last} is not in the database")
                yield from self._check(seal)

    def _check(self, seal: Seal) -> Iterator[Damage]:
        if not seal.is_signed():
            yield Damage(problem=f"the seal after position {self.sealed_through} was edited")
            return
        says = seal.says
        if self._trusted_keys and says.public_key not in self._trusted_keys:
            problem = f"the seal of position {says.last_position} was made with another key"
            yield Damage(problem=f"{problem}, {says.public_key}")
        found = heads_of(seals.events_in(self._tx, says.first_position, says.last_position))
        for key in sorted({head[:2] for head in set(found) ^ set(says.heads)}):
            yield in_run(key, _difference(key, says.heads, found))
        self.sealed_through = max(self.sealed_through, says.last_position)


def _difference(key: tuple[str, str], sealed: list[Head], found: list[Head]) -> str:
    was, now = (next((h.seq for h in heads if h[:2] == key), 0) for heads in (sealed, found))
    if was == now:
        return f"its events up to {was} were rewritten after they were sealed"
    if was > now:
        return f"event {was} was sealed, and is gone"
    return f"event {now} was slipped into a part of the log that was already sealed"


def _gap(first: int, last: int) -> Damage:
    return Damage(problem=f"the events at positions {first} to {last} of the log are gone")
