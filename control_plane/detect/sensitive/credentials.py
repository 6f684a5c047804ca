"""Credentials in text.

This runs on every string of every request, so text without a cue is read only once or twice.
Every pattern either consumes what it reads or fails within a fixed distance: time is linear.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from control_plane.detect.literals import any_of, one_of
from control_plane.detect.sensitive.credential_formats import (
    FOLLOWED,
    INFIXED,
    PLACES,
    PREFIXED,
    Place,
)
from control_plane.detect.sensitive.named_secrets import find_named
from control_plane.detect.sensitive.secret_names import NAME_ENDINGS, SUFFIX
from control_plane.detect.sensitive.secret_values import is_generated, is_placeholder
from control_plane.detect.sensitive.sieve import LONG, Sieve
from control_plane.detect.sensitive.spans import Span, blank_masks, merged
from control_plane.detect.sensitive.tabled_secrets import NAMED, find_tabled

CREDENTIAL_TYPES = frozenset({"private_key", "bearer_token", "jwt", "api_key", "password"})

# An escape such as \n, \u201c or %3D ends in a letter or a digit, yet separates words.
_STARTS_WORD = r"(?:(?<![A-Za-z0-9]..)|(?<=\\[nrt]..)|(?<=\\u\w{4}..)|(?<=%[0-9A-Fa-f]{2}..))"
_PREFIXES = [
    (prefix, body, type_)
    for type_, formats in PREFIXED.items()
    for prefixes, body in formats.items()
    for prefix in prefixes.split()
]
_SHAPE = re.compile(any_of((entry[:2] for entry in _PREFIXES), ["", _STARTS_WORD]), re.ASCII)
_OTHER_TYPES = {prefix[:3]: type_ for prefix, _, type_ in _PREFIXES if type_ != "api_key"}
# `sk-learn-compatible-estimators` and `hf_hub_download_with_retries` have a key's prefix.
_NAME = re.compile(r"(?>(?:[A-Z]?[a-z]{1,14}+|[A-Z]{1,14}+)\d{0,2}+(?:[-_.]++|$))++")

_PLACES: dict[str, list[tuple[Place, re.Pattern[str]]]] = defaultdict(list)
for _place in PLACES:
    for _cue in _place.cues.split("|"):
        _PLACES[_cue].append((_place, re.compile(_place.rest, re.ASCII)))
_PLACE = re.compile(one_of(_PLACES))

_HEADS = {cue: re.compile(head + "$", re.ASCII) for cue, (head, _) in INFIXED.items()}
_LONGEST_HEAD = 33
_INFIX = re.compile(any_of((cue, f"({tail})") for cue, (_, tail) in INFIXED.items()), re.ASCII)

_FOLLOWED = {cue: re.compile(pattern) for cue, pattern in FOLLOWED.items()}
_ANY_CUE = re.compile(one_of([*_PLACES, *INFIXED, *NAME_ENDINGS, *FOLLOWED]))

_STAND_INS = frozenset({"password", "passwd", "pass", "pwd", "token"})

_PEM_BODY = re.compile(r"[A-Za-z0-9+/]{16}")
_PEM_KIND = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_PEM_BREAK = r"(?>\s|\\{1,15}[nrt])"
_PEM_BEGIN = re.compile("-----BEGIN" + _PEM_KIND)
_PEM_WHOLE = re.compile(rf"(?>(?!-----).)*+-----END{_PEM_KIND}", re.DOTALL)
_PEM_TRUNCATED = re.compile(
    rf"(?>{_PEM_BREAK}*+(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]{{1,80}}+)*+"
    rf"(?>(?:{_PEM_BREAK}*+(?=[A-Za-z0-9+/=]{{16}})|(?>\r?\n|\\{{1,15}}[nr])*+)"
    r"(?>[A-Za-z0-9+/=]|\\{1,15}/)++)*+"
)


def find_credentials(text: str) -> list[Span]:
    """Every credential in the text, sorted and without overlaps."""
    if len(text) < LONG and not has_cue(text):
        return []
    text = blank_masks(text, "*")
    undotted = _undotted(text)
    if not (finders := _SIEVE.left(undotted)):
        return []
    lowered = undotted.lower()
    return merged(span for find in finders for span in find(text, lowered))


def has_cue(text: str) -> bool:
    """False if the text holds neither a credential nor the name of one."""
    if len(text) >= LONG:
        return bool(_SIEVE.left(_undotted(text)))
    return not text.isdigit() and bool(_ANY_CUE.search(text.lower()) or _SHAPE.search(text))


def _undotted(text: str) -> str:
    # The dotted capital I is the one letter whose lower case is longer, and would shift offsets.
    return text.replace("İ", "i")


def _private_keys(text: str, _lowered: str) -> Iterator[Span]:
    position = 0
    while begin := _PEM_BEGIN.search(text, position):
        body = _PEM_WHOLE.match(text, begin.end()) or _PEM_TRUNCATED.match(text, begin.end())
        position = (body or begin).end()
        if _PEM_BODY.search(text, begin.end(), position):
            yield Span("private_key", begin.start(), position)


def _prefixed(text: str, _lowered: str) -> Iterator[Span]:
    for match in _SHAPE.finditer(text):
        type_ = _OTHER_TYPES.get(match[0][:3], "api_key")
        if "." in match[0] if type_ == "jwt" else _is_key(match[0]):
            yield Span(type_, *match.span())


def _infixed(text: str, lowered: str) -> Iterator[Span]:
    for match in _INFIX.finditer(lowered):
        start, (tail, end) = match.start(), match.span(match.lastindex or 0)
        head = _HEADS[lowered[start:tail]].search(text, max(0, start - _LONGEST_HEAD), start)
        if head and is_generated(max(head[0], text[tail:end], key=len)):
            yield Span("api_key", head.start(), end)


def _placed(text: str, lowered: str) -> Iterator[Span]:
    position = 0
    while cue := _PLACE.search(lowered, position):
        position = cue.start() + 1  # one cue may hold another
        for place, rest in _PLACES[cue[0]]:
            if match := rest.match(text, cue.end()):
                group = match.lastindex or 0
                position = match.end(group)
                if place.accept(match[group]) and not _is_stand_in(match[group]):
                    yield Span(place.type, *match.span(group))


def _followed(text: str, _lowered: str) -> Iterator[Span]:
    for cue, pattern in _FOLLOWED.items():
        for match in pattern.finditer(text) if cue in text else ():
            if not _is_stand_in(match[1]):
                yield Span("password", *match.span(1))


def _is_key(key: str) -> bool:
    return not (_NAME.fullmatch(key) or _is_stand_in(key))


def _is_stand_in(secret: str) -> bool:
    """Docs write `postgres://user:password@host`, and end a key in a row of x's."""
    word = secret.lower()
    return word in _STAND_INS or word.endswith("x" * 12) or is_placeholder(secret)


def _in_any_case(cues: Iterable[str]) -> str:
    return f"(?i:{one_of(cues)})"


# Of two finders that report the same place, the earlier names it.
_SIEVE = Sieve(
    {
        _private_keys: "-----BEGIN",
        _prefixed: f"(?:{one_of(prefix for prefix, _, _ in _PREFIXES)})[\\w%+/=.-]{{7}}",
        _infixed: _in_any_case(INFIXED),
        _placed: _in_any_case(cue for place in PLACES for cue in place.openings),
        _followed: _in_any_case(FOLLOWED),
        find_named: f"{_in_any_case(NAME_ENDINGS)}(?i:{SUFFIX})(?:[^A-Za-z]|$)",
        find_tabled: f"(?i:{NAMED})",
    }
)
