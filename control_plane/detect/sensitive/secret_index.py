"""Known secrets, and where they occur in a text, in time linear in the text."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote

from control_plane.detect.sensitive.spans import Span

# Below SHORTEST a secret is searched for only in quotes, and below DISTINCTIVE only as a whole
# word: the password "a" or "pass" must not shred every text that has those letters.
SHORTEST = 4
_DISTINCTIVE = 8
_WORD_EDGE = re.compile(r"(?<![^\W_])|(?![^\W_])|(?<=\\[nrt])")
_NEEDS_NO_ESCAPE = re.compile(r"[\w.-]*", re.ASCII)

# Up to this many secrets, one substring search for each beats a pass over the text in Python.
_FEW = 48
_WORK_PER_CHARACTER = 256
_WORK_PER_LOOKUP = 64


class SecretIndex:
    """Maps every spelling of each secret to its label: `TYPE` or `TYPE:FINGERPRINT`."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self.secrets = secrets
        self.labels = {
            spelling: label for secret, label in secrets.items() for spelling in _spellings(secret)
        } | dict(secrets)
        # Keys of one vendor share their beginning, so it is the end that tells them apart.
        self._lengths_by_tail: dict[str, set[int]] = defaultdict(set)
        for spelling in self.labels:
            if len(spelling) >= SHORTEST:
                self._lengths_by_tail[spelling[-SHORTEST:]].add(len(spelling))

    def find(self, text: str) -> Iterator[Span]:
        """Occurrences, unordered and perhaps overlapping, each with its label as the type."""
        search = self._search_each if len(self.labels) <= _FEW else self._search_all
        for span in search(text):
            if span.end - span.start >= _DISTINCTIVE or _is_whole_word(text, span):
                yield span

    def _search_each(self, text: str) -> Iterator[Span]:
        for spelling, label in self.labels.items():
            start = text.find(spelling) if len(spelling) >= SHORTEST else -1
            while start >= 0:
                yield Span(label, start, start + len(spelling))
                start = text.find(spelling, start + len(spelling))

    def _search_all(self, text: str) -> Iterator[Span]:
        tails, work = self._lengths_by_tail, _WORK_PER_CHARACTER * (len(text) + 16)
        for end in range(SHORTEST, len(text) + 1):
            for length in tails.get(text[end - SHORTEST : end], ()):
                work -= _WORK_PER_LOOKUP + (length if length <= end else 0)
                if work < 0:
                    # Secrets built to resemble each other and the text. Hiding it all is safe.
                    yield Span("secret", 0, len(text))
                    return
                if length <= end and (label := self.labels.get(text[end - length : end])):
                    yield Span(label, end - length, end)


def _is_whole_word(text: str, span: Span) -> bool:
    return bool(_WORD_EDGE.match(text, span.start) and _WORD_EDGE.match(text, span.end))


def _spellings(secret: str) -> set[str]:
    """How a secret reads in JSON, in JSON within JSON, in a Python error and in a URL."""
    if len(secret) < SHORTEST:
        return {f"'{secret}'", f'"{secret}"'}
    if _NEEDS_NO_ESCAPE.fullmatch(secret):
        return set()
    escaped = {json.dumps(secret, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}
    spellings = escaped | {json.dumps(once)[1:-1] for once in escaped}
    spellings |= {once.replace("/", r"\/") for once in escaped}
    spellings |= {repr(secret)[1:-1], quote(secret, safe=""), quote_plus(secret), unquote(secret)}
    with suppress(ValueError):  # it may have been found in its escaped form
        spellings.add(json.loads(f'"{secret}"'))
    return {spelling for spelling in spellings if "\0" not in spelling}
