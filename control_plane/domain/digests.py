"""Canonical JSON, and the keyed digests that bind approvals and duplicates to exact content."""

import hashlib
import hmac
import json
from dataclasses import dataclass, field
from decimal import Decimal

from control_plane.domain.model import Json

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def canonical(value: Json) -> str:
    """One spelling per value: sorted keys, no spaces, and 80.0 written as 80."""
    return _encode(_plain_numbers(value))


def _plain_numbers(value: Json) -> Json:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return int(Decimal(repr(value)))
    if isinstance(value, dict):
        return {key: _plain_numbers(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain_numbers(item) for item in value]
    return value


@dataclass(frozen=True)
class Digester:
    """Digests under the store's own key, so an exported digest cannot be matched by guessing."""

    key: bytes = field(repr=False)

    def __call__(self, purpose: str, *parts: Json) -> str:
        return hmac.digest(self.key, canonical([purpose, *parts]).encode(), "sha256").hex()

    def brief(self, text: str) -> str:
        """Quick enough to take of every word of a text."""
        data = text.encode(errors="replace")
        return hashlib.blake2s(data, key=self.key, person=b"brief", digest_size=8).hexdigest()

    def fingerprint(self, secret: str) -> str:
        """Just enough to tell two masked values apart."""
        return self("fingerprint", secret)[:8]
