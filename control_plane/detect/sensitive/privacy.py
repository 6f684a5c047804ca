"""Sensitive data in text, and the privacy class that follows from it."""

import re
from collections.abc import Iterable

from control_plane.detect.sensitive import identifiers, phones
from control_plane.detect.sensitive.credentials import CREDENTIAL_TYPES, find_credentials
from control_plane.detect.sensitive.sieve import Sieve
from control_plane.detect.sensitive.spans import MASK, Span, blank_masks
from control_plane.domain.memory_policy import Privacy

__all__ = [
    "ENTITY_TYPES",
    "Span",
    "find_credentials",
    "find_sensitive",
    "holds_sensitive",
    "privacy_of",
]

ENTITY_TYPES = frozenset({"person", "address"})
"""Only a language model finds these."""
_PERSONAL_TYPES = ENTITY_TYPES | {"email", "phone", "ip_address"}

# Where two findings overlap, the one with the stronger evidence comes first and stands.
_SENSITIVE_CUES = {
    identifiers.find_ibans: identifiers.IBAN_CUE,
    identifiers.find_cards: identifiers.CARD_CUE,
    identifiers.find_national_ids: identifiers.NATIONAL_ID_CUE,
}
_PERSONAL_CUES = {
    identifiers.find_emails: "@|%40",
    identifiers.find_ip_addresses: identifiers.IP_ADDRESS_CUE,
    phones.find_phones: phones.CUE,
}
_SENSITIVE, _ALL = Sieve(_SENSITIVE_CUES), Sieve(_SENSITIVE_CUES | _PERSONAL_CUES)

# Every identifier but an e-mail address has a digit, or is an IPv6 address.
_DIGITS = re.compile(r"[0-9:]")
_ESCAPED_SEPARATOR = re.compile(r"\\(?:[nrt]|u(?:00[0-3a]|20[0-2])[0-9a-f])")
_LOOK_ALIKES = (
    dict.fromkeys("\u00a0\u2007\u2009\u202f", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013", "-")
    | {chr(0xFF10 + digit): str(digit) for digit in range(10)}
)
_LOOK_ALIKE = re.compile(f"[{''.join(_LOOK_ALIKES)}]")


def find_sensitive(text: str) -> list[Span]:
    """Every credential and identifier in the text, sorted and without overlaps."""
    plain = _plain(text)
    finders = _ALL.left(plain) if _DIGITS.search(plain) else (identifiers.find_emails,)
    candidates = find_credentials(text) + [span for find in finders for span in find(plain)]
    taken = bytearray(len(text))
    spans = []
    for span in candidates:
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            spans.append(span)
    return sorted(spans, key=lambda span: span.start)


def holds_sensitive(masked: str) -> bool:
    """Whether text that has been through a masker holds, or held, more than personal data."""
    plain = _plain(masked)
    return bool(MASK.search(masked)) or any(any(find(plain)) for find in _SENSITIVE.left(plain))


def privacy_of(spans: Iterable[Span]) -> Privacy:
    """The strictest class among the findings."""
    types = {span.type for span in spans}
    if types & CREDENTIAL_TYPES:
        return "secret"
    if types - _PERSONAL_TYPES:
        return "sensitive"
    return "personal" if types else "internal"


def _plain(text: str) -> str:
    """The text with every offset kept, but with escapes and typography out of the way."""
    text = blank_masks(text, "*")
    if not text.isascii():
        text = _LOOK_ALIKE.sub(lambda sign: _LOOK_ALIKES[sign[0]], text)
    return _ESCAPED_SEPARATOR.sub(lambda escape: "\n" * len(escape[0]), text)
