"""Canonical JSON, and the keyed digests that bind approvals and duplicates to exact content."""

import hashlib
import hmac
import json
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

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


@lru_cache(4)
def _keyed(key: bytes) -> hmac.HMAC:
    """Setting one up costs more than a short digest does."""
    return hmac.new(key, digestmod="sha256")


@dataclass(frozen=True)
class Digester:
    """Digests under the store's own key, so an exported digest cannot be matched by guessing."""

    key: bytes = field(repr=False)

    def __call__(self, purpose: str, *parts: Json) -> str:
        keyed = _keyed(self.key).copy()
        keyed.update(canonical([purpose, *parts]).encode())
        return keyed.hexdigest()

    def brief(self, text: str) -> str:
        """Quick enough to take of every word of a text."""
        data = text.encode(errors="replace")
        return hashlib.blake2s(data, key=self.key, person=b"brief", digest_size=8).hexdigest()

    def fingerprint(self, secret: str) -> str:
        """Just enough to tell two masked values apart."""
        return self("fingerprint", secret)[:8]
