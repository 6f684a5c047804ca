"""Reading the recorded acts, against which what is in force is checked."""

from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import select

from control_plane.domain.chain import Event
from control_plane.domain.events import Act
from trace_store import log
from trace_store.tables import events
from trace_store.tx import Tx


def recorded_acts(tx: Tx, *kinds: type[Act]) -> Iterator[Event]:
    """In the order of commits. One that cannot be read is left to the check of its chain."""
    query = select(events).where(events.c.type.in_([kind.type for kind in kinds]))
    for row in tx.stream(query.order_by(events.c.position)):
        with suppress(ValueError):
            if (event := log.event_of(row)).body:
                yield event
