"""Seals: signed statements of where every chain stood, made with a key that the database lacks.

A chain shows that an event was edited. It cannot show that its own tail is gone, or all of it, or
that someone computed it anew. A seal can.
"""

import base64
import hashlib
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from control_plane.domain.model import Record


class Head(NamedTuple):
    tenant_id: str
    run_id: str
    seq: int
    hash: str


class Statement(Record):
    format: int = 1
    first_position: int
    last_position: int
    at: datetime
    previous: str
    """The SHA-256 of the statement before, or empty."""
    public_key: str
    heads: list[Head]
    """The last event, within these positions, of each chain that has one there."""


class Seal(Record):
    statement: str
    """JSON text. The signature is over its UTF-8 bytes."""
    signature: str

    @cached_property
    def says(self) -> Statement:
        return Statement.model_validate_json(self.statement)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.statement.encode()).hexdigest()

    def is_signed(self) -> bool:
        """By the key that it names. Whether that key is to be trusted is for the caller to say."""
        try:
            key = Ed25519PublicKey.from_public_bytes(base64.b64decode(self.says.public_key))
            key.verify(base64.b64decode(self.signature), self.statement.encode())
        except (InvalidSignature, ValueError):
            return False
        return True


class Signer:
    def __init__(self, secret: str) -> None:
        """`secret` is 32 bytes in base64. Raises `ValueError`."""
        self._key = Ed25519PrivateKey.from_private_bytes(base64.b64decode(secret, validate=True))
        self.public_key = base64.b64encode(self._key.public_key().public_bytes_raw()).decode()

    def seal(self, previous: Seal | None, last: int, events: Iterable[Head], now: datetime) -> Seal:
        statement = Statement(
            first_position=previous.says.last_position + 1 if previous else 1,
            last_position=last,
            at=now,
            previous=previous.digest if previous else "",
            public_key=self.public_key,
            heads=heads_of(events),
        ).model_dump_json()
        signature = base64.b64encode(self._key.sign(statement.encode())).decode()
        return Seal(statement=statement, signature=signature)


def heads_of(events: Iterable[Head]) -> list[Head]:
    """`events` are in the order of commits."""
    return sorted({event[:2]: event for event in events}.values())
