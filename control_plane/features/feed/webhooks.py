"""Telling other systems of approvals and switches, in order and at least once.

Each address has its own place in the log, kept in the store. One replica at a time holds the
lease on it, so a message survives a restart and a dead address holds up no other.
"""

import asyncio
import json
import logging
from datetime import datetime, timedelta
from functools import partial

import httpx2
from standardwebhooks import Webhook

from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.keys import Reach
from control_plane.domain.model import Record
from control_plane.domain.times import stamp
from control_plane.features.feed.service import stretch
from control_plane.gateway import Gateway, system_clock
from trace_store import log as event_log
from trace_store import settings
from trace_store.tx import Tx

_TYPES = [act.type for act in (e.ApprovalRequested, e.ApprovalDecided, e.SwitchSet, e.SwitchLifted)]
_REQUEST_SECONDS = 10
_LEASE = timedelta(seconds=3 * _REQUEST_SECONDS)
_LONGEST_PAUSE = 300
_GIVE_UP_AFTER = timedelta(hours=24)
_SAVE_EVERY = 10_000
"""Positions with nothing to send that are passed before the place is written down."""

# A message says what happened and where to look. Arguments and goals stay behind the API's keys.
_APPROVAL_FIELDS = {"id", "agent", "delegators", "boundary", "subject", "role", "expires_at"}

log = logging.getLogger(__name__)


class _Place(Record):
    position: int
    failures: int = 0
    not_before: datetime
    """While a replica is sending, the end of its lease. After a failure, the next attempt."""


class Subscriber:
    def __init__(self, gateway: Gateway, url: str, secret: str) -> None:
        self._gateway, self._url, self._signer = gateway, url, Webhook(secret)
        # The address may hold a token, so only its digest is stored and only its host is logged.
        self._name = f"webhook:{gateway.digest('webhook', url)[:16]}"
        self._host = httpx2.URL(url).host

    async def subscribe(self) -> None:
        """A new address starts from now."""

        def write(tx: Tx) -> None:
            settings.lock(tx, self._name)
            if settings.get(tx, self._name) is None:
                self._save(tx, _Place(position=event_log.head(tx), not_before=self._gateway.now()))

        await self._gateway.store.write(write)

    async def deliver(self) -> None:
        store = self._gateway.store
        while await store.read(self._has_work):
            if claim := await store.write(self._claim):
                place, event = claim
                outcome = self._after(place, event, await self._send(event))
                await store.write(partial(self._settle, place, outcome))

    def _has_work(self, tx: Tx) -> bool:
        place = self._place(tx)
        if place.not_before > self._gateway.now():
            return False
        ahead = stretch(tx, Reach(), place.position, _TYPES, limit=1)
        return bool(ahead.events) or ahead.reached - place.position >= _SAVE_EVERY

    def _claim(self, tx: Tx) -> tuple[_Place, Event] | None:
        settings.lock(tx, self._name)
        place, now = self._place(tx), self._gateway.now()
        if place.not_before > now:
            return None
        ahead = stretch(tx, Reach(), place.position, _TYPES, limit=1)
        if not ahead.events:
            self._save(tx, _Place(position=ahead.reached, not_before=now))
            return None
        self._save(tx, leased := place.model_copy(update={"not_before": now + _LEASE}))
        return leased, ahead.events[0]

    def _settle(self, leased: _Place, outcome: _Place, tx: Tx) -> None:
        settings.lock(tx, self._name)
        if self._place(tx) == leased:  # otherwise the lease ran out, and another took over
            self._save(tx, outcome)

    def _after(self, place: _Place, event: Event, failure: str | None) -> _Place:
        now = self._gateway.now()
        if failure and now - event.at < _GIVE_UP_AFTER:
            pause = min(2**place.failures, _LONGEST_PAUSE)
            log.warning(
                "A webhook to %s failed (%s). Next try in %d s.", self._host, failure, pause
            )
            later = now + timedelta(seconds=pause)
            return _Place(position=place.position, failures=place.failures + 1, not_before=later)
        if failure:
            log.error("A %s webhook to %s was given up (%s).", event.type, self._host, failure)
        return _Place(position=event.position, not_before=now)

    async def _send(self, event: Event) -> str | None:
        """Returns why it failed."""
        body, message_id, now = _message(event), f"msg_{event.hash[:32]}", system_clock()
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body),
        }
        try:
            async with (
                asyncio.timeout(_REQUEST_SECONDS),
                httpx2.AsyncClient(timeout=None) as http,
                http.stream("POST", self._url, content=body, headers=headers) as response,
            ):
                return None if response.is_success else f"status {response.status_code}"
        except (httpx2.HTTPError, TimeoutError) as error:
            return type(error).__name__

    def _place(self, tx: Tx) -> _Place:
        return _Place.model_validate_json(settings.get(tx, self._name) or "")

    def _save(self, tx: Tx, place: _Place) -> None:
        settings.put(tx, self._name, place.model_dump_json())


def _message(event: Event) -> str:
    data = {"tenantId": event.tenant_id or None, "runId": event.run_id or None}
    match event.body:
        case e.ApprovalRequested(approval=approval):
            data |= approval.model_dump(mode="json", include=_APPROVAL_FIELDS)
        case e.ApprovalDecided() as decided:
            data |= {"id": decided.approval_id, "status": decided.status, "by": decided.by}
        case e.SwitchSet() | e.SwitchLifted() as act:
            data |= act.to_json()
    return json.dumps({"type": event.type, "timestamp": stamp(event.at), "data": data})
