"""What may be stored: a value without its credentials, that any database and parser will take."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse
from typing import Any, Self

from control_plane.detect.sensitive import embedded_json
from control_plane.detect.sensitive.credentials import find_credentials, has_cue
from control_plane.detect.sensitive.named_secrets import secret_type
from control_plane.detect.sensitive.secret_index import SHORTEST, SecretIndex
from control_plane.detect.sensitive.secret_names import NAME_ENDINGS, kind_of
from control_plane.detect.sensitive.spans import MASK, Span, blank_masks, merged, replaced
from control_plane.domain.text import storable

_NON_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_NO_SECRETS = SecretIndex({})

# JSON within JSON is opened this many times; deeper than that, it is searched as plain text.
_JSON_LEVELS = 8
_PASSES = 4
_LONGEST_KEPT_KEY = 64
_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str).encode


@dataclass(frozen=True, repr=False)
class Masker:
    """Replaces credentials with `[masked:TYPE:FINGERPRINT]`. Build one per request with `of`."""

    _fingerprint: Callable[[str], str] | None = None
    _collected: SecretIndex = _NO_SECRETS
    _hidden: SecretIndex = _NO_SECRETS
    _fresh: SecretIndex = _NO_SECRETS

    @classmethod
    def of(cls, value: Any, *, fingerprint: Callable[[str], str]) -> Self:
        """Collect the credentials in `value`. A fingerprint is 1 to 64 URL-safe characters."""
        return cls(fingerprint, cls(fingerprint)._index(value))

    @property
    def found(self) -> bool:
        """Whether the value that this was built from held a credential."""
        return bool(self._collected.secrets)

    @property
    def labels(self) -> Mapping[str, str]:
        """Each spelling of each credential that it knows, with its label."""
        return self._collected.labels

    def with_secrets(self, labels: Mapping[str, str]) -> Self:
        known = {**self._collected.secrets, **labels}
        return replace(self, _collected=SecretIndex(known)) if labels else self

    def hiding(self, text: str, spans: Iterable[Span]) -> Self:
        """A masker that also hides these parts of `text`, wherever they occur.

        They get no fingerprint: a card or a national id has few enough values to try them all.
        """
        hidden = dict(self._hidden.secrets)
        for span in spans:
            if secret := storable(text[span.start : span.end]):
                hidden[secret] = hidden[re.sub("[ -]", "", secret) or secret] = span.type
        return replace(self, _hidden=SecretIndex(hidden))

    def text(self, text: str) -> str:
        if self._knows_none and _is_plainly_clean(text):
            return text
        return self._knowing(text)._string(text, _JSON_LEVELS)

    def value(self, value: Any) -> Any:
        return self._knowing(value)._value(value)

    def known_value(self, value: Any) -> Any:
        """As `value`, for a part of what this masker was built from. It needs no second search."""
        return self._value(value)

    def _knowing(self, value: Any) -> Self:
        fresh = self._index(value)
        return replace(self, _fresh=fresh) if fresh.secrets else self

    def _index(self, value: Any) -> SecretIndex:
        """The credentials in `value` that are not yet known."""
        labels: dict[str, str] = {}
        for type_, secret in _credentials(value, None):
            if secret not in labels and not self._known(secret):
                labels[secret] = self._label(type_, secret)
        return SecretIndex(labels) if labels else _NO_SECRETS

    def _known(self, secret: str) -> str | None:
        return (
            self._collected.labels.get(secret)
            or self._hidden.labels.get(secret)
            or self._fresh.labels.get(secret)
        )

    def _label(self, type_: str, secret: str) -> str:
        if known := self._known(secret):
            return known
        return f"{type_}:{self._fingerprint(secret)}" if self._fingerprint else type_

    @property
    def _knows_none(self) -> bool:
        return not (self._collected.secrets or self._hidden.secrets or self._fresh.secrets)

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return storable(value) if self._knows_none else self._string(value, _JSON_LEVELS)
        if isinstance(value, dict):
            return self._mapping(value)
        if isinstance(value, (list, tuple)):
            return [self._value(item) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return _NON_FINITE[str(value)]
        return value if self._knows_none else self._number(_digits(value)) or value

    def _mapping(self, mapping: dict[Any, Any]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        knows_none = self._knows_none
        for key, item in mapping.items():
            masked = storable(str(key)) if knows_none else self._key(str(key), _JSON_LEVELS)
            while masked in result:  # two keys that mask alike must not lose a value
                masked += f"#{len(result)}"
            result[masked] = self._value(item)
        return result

    def _key(self, key: str, levels: int) -> str:
        # The password "password" must not take the name of its own field with it.
        return key if key in NAME_ENDINGS else self._text(key, levels)

    def _string(self, string: str, levels: int) -> str:
        if self._knows_none:
            return storable(string)
        label = self._known(storable(string))
        return f"[masked:{label}]" if label else self._text(string, levels)

    def _number(self, digits: str) -> str | None:
        label = self._known(digits) if len(digits) >= SHORTEST else None
        return f"[masked:{label}]" if label else None

    def _scalar(self, scalar: embedded_json.Scalar, levels: int) -> str:
        if scalar.is_number:
            return self._number(scalar.text.removesuffix(".0")) or scalar.text
        return (self._key if scalar.name is None else self._string)(scalar.text, levels)

    def _text(self, text: str, levels: int) -> str:
        text = storable(text)
        if self._knows_none:
            return text
        if levels and embedded_json.holds_json(text):
            return embedded_json.rewrite(text, lambda scalar: self._scalar(scalar, levels - 1))
        # A mask ends a word, which can lay bare a credential that was glued to it.
        for _ in range(_PASSES):
            if not (spans := self._spans(text)):
                return text
            text = replaced(text, spans, "[masked:{}]")
        return "[masked:secret]"

    def _spans(self, text: str) -> list[Span]:
        spans = [
            Span(self._label(type_, text[start:end]), start, end)
            for type_, start, end in find_credentials(text)
        ]
        unmasked = blank_masks(text, "\0")
        for index in (self._collected, self._hidden, self._fresh):
            spans += index.find(unmasked) if index.secrets else ()
        return merged(spans)


class AlreadyMasked(Masker):
    """For what comes out of the store, which need not be searched again."""

    def text(self, text: str) -> str:
        return text

    def value(self, value: Any) -> Any:
        return value

    known_value = value


def mask_text(text: str) -> str:
    """Mask without fingerprints, for logs and error bodies."""
    return Masker().text(text)


def is_masked(value: Any) -> bool:
    """Whether a stored value holds a mask, and so is not what was sent."""
    if isinstance(value, dict):
        return any(is_masked(key) or is_masked(item) for key, item in value.items())
    if isinstance(value, (list, tuple)):
        return any(map(is_masked, value))
    return isinstance(value, str) and bool(MASK.search(value))


def _is_plainly_clean(text: str) -> bool:
    """True of most names and ids, which then need no closer look."""
    return text.isascii() and "\0" not in text and "\\" not in text and not has_cue(text)


def _is_plain_key(key: str) -> bool:
    return len(key) <= _LONGEST_KEPT_KEY and _was_plainly_clean(key)


# Keys recur from step to step. Values are not remembered, since one may be a secret.
_was_plainly_clean = lru_cache(maxsize=4096)(_is_plainly_clean)


def _credentials(value: Any, name: str | None) -> Iterator[tuple[str, str]]:
    """The type and text of each credential in a value that stands under the key `name`, if any."""
    if isinstance(value, str):
        text = storable(value)
        if _may_hold_one(text):
            yield from _credentials_in(text, _JSON_LEVELS)
        if name and (type_ := secret_type(name, text)):
            yield type_, text
    elif isinstance(value, dict):
        if name is None and not _may_hold_one(_as_json(value)):  # one look, not one for each field
            return
        for key, item in value.items():
            if not _is_plain_key(key := str(key)):
                yield from _credentials_in(storable(key), _JSON_LEVELS)
            yield from _credentials(
                item, _label_in(value) if key in embedded_json.VALUE_KEYS else key
            )
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _credentials(item, name)
    elif (
        name and len(digits := _digits(value)) >= SHORTEST and (type_ := secret_type(name, digits))
    ):
        yield type_, digits


def _may_hold_one(text: str) -> bool:
    """In JSON, any escape but a line break's could hide a cue."""
    return "\\" in text.replace("\\n", "") or has_cue(text)


def _label_in(pair: dict[str, Any]) -> str:
    labels = (pair.get(key) for key in embedded_json.LABEL_KEYS)
    return next((label for label in labels if isinstance(label, str)), "")


def _credentials_in(text: str, levels: int) -> list[tuple[str, str]]:
    if levels and embedded_json.holds_json(text):
        return list(dict.fromkeys(_credentials_in_json(text, levels - 1)))
    return [(type_, text[start:end]) for type_, start, end in find_credentials(text)]


def _credentials_in_json(document: str, levels: int) -> Iterator[tuple[str, str]]:
    """Its structure is read only if one of its strings holds a credential or could name one."""
    strings = filterfalse(_is_plainly_clean, embedded_json.strings(document))
    inside = {string: _credentials_in(storable(string), levels) for string in strings}
    if not any(found or kind_of(string) for string, found in inside.items()):
        return
    for scalar in embedded_json.labelled_scalars(document):
        yield from inside.pop(scalar.text, ())
        if scalar.name and (not scalar.is_number or len(scalar.text) >= SHORTEST):
            text = storable(scalar.text)
            if type_ := secret_type(scalar.name, text):
                yield type_, text


def _digits(value: Any) -> str:
    """A number as it is written, if it could be a card or a PIN; for anything else, nothing."""
    is_number = isinstance(value, (int, float)) and not isinstance(value, bool)
    return str(value).removesuffix(".0") if is_number and abs(value) < 1e64 else ""
