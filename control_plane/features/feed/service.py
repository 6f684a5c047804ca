"""Following the log. Positions are given in the order of commits, so a reader skips nothing."""

from collections.abc import Collection
from dataclasses import dataclass

from control_plane.domain.chain import Event
from control_plane.domain.errors import Invalid
from control_plane.domain.keys import Key, Reach
from control_plane.domain.paging import cursor_at
from control_plane.features.feed.model import FeedEvent, FeedFilter, FeedPage
from control_plane.features.runs.model import EventView
from control_plane.gateway import Service
from trace_store import feed, log
from trace_store.tx import Tx

NOW = "now"
_SPAN = 20_000
"""The most positions that one page looks through."""


@dataclass(frozen=True)
class Stretch:
    events: list[Event]
    reached: int
    caught_up: bool


class Feed(Service):
    async def page(self, caller: Key, wanted: FeedFilter) -> FeedPage:
        caller.require("auditor")
        reach = caller.reach(wanted.tenant_id)
        after = None if wanted.cursor == NOW else wanted.after_number() or 0
        found = await self._store.read(
            lambda tx: stretch(tx, reach, after, wanted.type, wanted.limit)
        )
        items = [
            FeedEvent(**dict(EventView.of(e)), cursor=_cursor(e.position)) for e in found.events
        ]
        return FeedPage(items=items, next_cursor=_cursor(found.reached), caught_up=found.caught_up)


def stretch(tx: Tx, reach: Reach, after: int | None, types: Collection[str], limit: int) -> Stretch:
    """What follows the position `after`, or else the present moment."""
    head = log.head(tx)
    if after is None:
        return Stretch([], head, caught_up=True)
    if after > head:
        raise Invalid("cursor", "it is past the end of this log, as after a restore; start again")
    until = min(head, after + _SPAN)
    events = feed.between(tx, reach, after, until, types, limit)
    reached = events[-1].position if len(events) == limit else until
    return Stretch(events, reached, caught_up=reached == head)


def _cursor(position: int) -> str:
    return cursor_at([str(position)])
