"""The envelope of an event, and the hashes that chain each to the one before.

The hash covers a salted digest of the payload, not the payload itself. A payload can therefore
be erased, with its salt, and the chain still verifies.
"""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from control_plane.domain.events import PAYLOADS, Erasure, Payload
from control_plane.domain.state import RunKey
from control_plane.domain.times import stamp

_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode

FORMAT = 1
ADMIN_LOG = ""
"""The run id of the chain that holds a tenant's admin acts. No run can have it."""


@dataclass
class Event:
    tenant_id: str
    run_id: str
    seq: int
    format: int
    type: str
    at: datetime
    payload: str | None
    salt: str | None
    payload_digest: str
    previous_hash: str
    hash: str
    position: int = 0
    """Its place in the order of commits. The store gives it."""

    @property
    def key(self) -> RunKey:
        return RunKey(self.tenant_id, self.run_id)

    @cached_property
    def body(self) -> Payload | None:
        """The typed payload. `None` if it is erased, or if a newer release wrote its type."""
        shape = PAYLOADS.get(self.type)
        return shape.model_validate_json(self.payload) if shape and self.payload else None


def digest_payload(salt: str, payload: str) -> str:
    return hashlib.sha256((salt + payload).encode()).hexdigest()


def hash_event(event: Event) -> str:
    fields = [event.format, event.tenant_id, event.run_id, event.seq, event.type, stamp(event.at)]
    fields += [event.payload_digest, event.previous_hash]
    return hashlib.sha256(_encode(fields).encode()).hexdigest()


def link(key: RunKey, seq: int, previous: str, at: datetime, body: Payload, salt: str) -> Event:
    payload = body.model_dump_json()
    digest = digest_payload(salt, payload)
    event = Event(*key, seq, FORMAT, body.type, at, payload, salt, digest, previous, hash="")
    event.hash = hash_event(event)
    event.body = body
    return event


def with_stand_ins(events: list[Event]) -> list[Event]:
    """Give each erased event of a whole chain the stand-in that its erasure left for it."""
    erased = {event.seq: event for event in events if event.payload is None}
    for event in events:
        if erased and isinstance(event.body, Erasure):
            for seq in event.body.stand_ins.keys() & erased.keys():
                shape = PAYLOADS[erased[seq].type]
                erased[seq].body = shape.model_validate(event.body.stand_ins[seq])
    return events
