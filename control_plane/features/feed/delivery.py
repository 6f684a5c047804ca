"""Sending events to another system, in order and at least once.

Each recipient has its own place in the log, kept in the store. One replica at a time holds the
lease on it, so a message survives a restart and a dead recipient holds up no other.
"""

import logging
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple, Protocol

from control_plane.domain.chain import Event
from control_plane.domain.keys import Reach
from control_plane.domain.model import Record
from control_plane.features.feed.service import stretch
from control_plane.gateway import Gateway
from trace_store import log as event_log
from trace_store import settings
from trace_store.tx import Tx

_LONGEST_PAUSE = 300
_GIVE_UP_AFTER = timedelta(hours=24)
# With nothing to send, the place is written down only after this many events or positions.
_LOOK_AHEAD = 20
_SAVE_EVERY = 10_000

log = logging.getLogger(__name__)


class Recipient(Protocol):
    key: str
    """What its place is stored under. Neither this nor the label may hold a secret."""
    label: str
    """For the log, as in "webhook to example.com"."""
    types: Collection[str]
    seconds: float
    """The longest that `send` takes."""

    def wants(self, tx: Tx, event: Event) -> bool:
        """Asked again before every attempt."""

    async def send(self, event: Event) -> str | None:
        """Returns why it failed."""


class _Place(Record):
    position: int
    failures: int = 0
    not_before: datetime
    """While a replica is sending, the end of its lease. After a failure, the next attempt."""


class _Ahead(NamedTuple):
    event: Event | None
    reached: int
    is_far: bool


class Delivery:
    def __init__(self, gateway: Gateway, recipient: Recipient) -> None:
        self._gateway, self._recipient, self._key = gateway, recipient, recipient.key

    async def subscribe(self) -> None:
        """A new recipient starts from now."""

        def write(tx: Tx) -> None:
            settings.lock(tx, self._key)
            if settings.get(tx, self._key) is None:
                self._save(tx, _Place(position=event_log.head(tx), not_before=self._gateway.now()))

        await self._gateway.store.write(write)

    async def deliver(self) -> None:
        store = self._gateway.store
        while await store.read(self._has_work):
            if claim := await store.write(self._claim):
                place, event = claim
                outcome = self._after(place, event, await self._recipient.send(event))
                await store.write(partial(self._settle, place, outcome))

    def _has_work(self, tx: Tx) -> bool:
        place = self._place(tx)
        if place.not_before > self._gateway.now():
            return False
        ahead = self._ahead(tx, place)
        # Failures with nothing left to send are forgotten, so the next message starts afresh.
        return bool(ahead.event or ahead.is_far or place.failures)

    def _claim(self, tx: Tx) -> tuple[_Place, Event] | None:
        settings.lock(tx, self._key)
        place, now = self._place(tx), self._gateway.now()
        if place.not_before > now:
            return None
        ahead = self._ahead(tx, place)
        if ahead.event is None:
            self._save(tx, _Place(position=ahead.reached, not_before=now))
            return None
        lease = timedelta(seconds=3 * self._recipient.seconds)
        self._save(tx, leased := place.model_copy(update={"not_before": now + lease}))
        return leased, ahead.event

    def _ahead(self, tx: Tx, place: _Place) -> _Ahead:
        found = stretch(tx, Reach(), place.position, self._recipient.types, _LOOK_AHEAD)
        wanted = (event for event in found.events if self._recipient.wants(tx, event))
        is_far = len(found.events) == _LOOK_AHEAD or found.reached - place.position >= _SAVE_EVERY
        return _Ahead(next(wanted, None), found.reached, is_far)

    def _after(self, place: _Place, event: Event, failure: str | None) -> _Place:
        now, label = self._gateway.now(), self._recipient.label
        if failure and now - event.at < _GIVE_UP_AFTER:
            pause = min(2**place.failures, _LONGEST_PAUSE)
            log.warning("A %s failed (%s). Next try in %d s.", label, failure, pause)
            later = now + timedelta(seconds=pause)
            return _Place(position=place.position, failures=place.failures + 1, not_before=later)
        if failure:
            log.error("A %s %s was given up (%s).", event.type, label, failure)
        return _Place(position=event.position, not_before=now)

    def _settle(self, leased: _Place, outcome: _Place, tx: Tx) -> None:
        settings.lock(tx, self._key)
        if self._place(tx) == leased:  # otherwise the lease ran out, and another took over
            self._save(tx, outcome)

    def _place(self, tx: Tx) -> _Place:
        return _Place.model_validate_json(settings.get(tx, self._key) or "")

    def _save(self, tx: Tx, place: _Place) -> None:
        settings.put(tx, self._key, place.model_dump_json())
