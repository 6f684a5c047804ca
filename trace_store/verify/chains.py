"""Each chain on its own: are its links whole, and its payloads the ones that were written?"""

from collections.abc import Iterator, Sequence

from control_plane.domain.chain import FORMAT, Event, digest_payload, hash_event
from control_plane.domain.events import PAYLOADS, Erasure


def broken_links(events: Sequence[Event]) -> Iterator[str]:
    previous: Event | None = None
    for event in events:
        expected = previous.seq + 1 if previous else 1
        if event.seq != expected:
            yield f"event {expected} is missing"
        elif event.previous_hash != (previous.hash if previous else ""):
            yield f"event {event.seq} does not follow from the one before it"
        elif previous and event.position <= previous.position:
            yield f"event {event.seq} is out of order in the log"
        if event.hash != hash_event(event):
            yield f"event {event.seq} was edited or moved"
        elif event.format != FORMAT or event.type not in PAYLOADS:
            yield f"event {event.seq} is from a newer release, which must verify it"
        if event.payload is not None and not _has_own_payload(event):
            yield f"the payload of event {event.seq} was edited"
        previous = event


def unrecorded_erasures(events: Sequence[Event]) -> Iterator[str]:
    """`events` have whole links."""
    recorded = {seq for e in events if isinstance(e.body, Erasure) for seq in e.body.stand_ins}
    for event in events:
        if event.payload is None and event.seq not in recorded:
            yield f"the payload of event {event.seq} was removed, and no erasure says so"
        if event.payload is not None and event.seq in recorded:
            yield f"the payload of event {event.seq} was erased, but is there again"


def _has_own_payload(event: Event) -> bool:
    return digest_payload(event.salt or "", event.payload or "") == event.payload_digest
