"""Credentials in text.

This runs on every string of every request, so each finder has a cue: a literal without which it
cannot match. Clean text costs one substring search per cue. Every pattern either
consumes what it reads or fails within a fixed distance, which keeps time linear.
"""

import base64
import re
from collections.abc import Callable, Iterator
from functools import partial

from control_plane.facts.named_secrets import NAME_ENDINGS, find_named, is_opaque, is_placeholder
from control_plane.facts.spans import Span, blank_masks, merged

CREDENTIAL_TYPES = frozenset({"private_key", "bearer_token", "jwt", "api_key", "password"})

_Finder = Callable[[str, str], Iterator[Span]]

_VENDOR_KEYS = {
    "esk_": r"[\w-]{43,}",
    "sk-": r"[\w-]{20,}",
    "sk_": r"(?:live|test)_\w{10,}",
    "rk_": r"(?:live|test)_\w{10,}",
    "whsec_": r"[\w+/=]{24,}",
    **{f"gh{kind}_": r"\w{30,}" for kind in "pousr"},
    "github_pat_": r"\w{22,}",
    "glpat-": r"[\w-]{20,}",
    "xox": r"[abeprs]-[\w-]{10,}",
    "xapp-": r"\d-[\w-]{10,}",
    "AKIA": r"[A-Z0-9]{16}\b",
    "ASIA": r"[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{35,}",
    "GOCSPX-": r"[\w-]{20,}",
    "ya29.": r"[\w-]{20,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "gsk_": r"[A-Za-z0-9]{40,}",
    "xai-": r"[A-Za-z0-9]{40,}",
    "npm_": r"[A-Za-z0-9]{36,}",
    "pypi-": r"AgE[\w-]{40,}",
    "SG.": r"[\w-]{16,32}\.[\w-]{32,}",
    "shpat_": r"[0-9a-fA-F]{32,}",
    "dop_v1_": r"[0-9a-f]{64,}",
    "hvs.": r"[\w-]{24,}",
}

# An escape such as \n, \u201c or %3D ends in a letter or a digit, yet separates words.
_WORD_START = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u\w{4})|(?<=%[0-9A-Fa-f]{2})")
_SLUG = re.compile(r"[a-z]{1,14}(?:[-_][a-z]{1,14})+")

_PEM_KIND = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_PEM_BREAK = r"(?:\s|\\{1,15}[nrt])"
_PEM_BEGIN = re.compile("-----BEGIN" + _PEM_KIND)
_PEM_WHOLE = re.compile(rf"(?:(?!-----).)*+-----END{_PEM_KIND}", re.DOTALL)
_PEM_TRUNCATED = re.compile(
    rf"(?:{_PEM_BREAK}*+(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]{{1,80}}+)*+"
    rf"(?:(?:{_PEM_BREAK}*+(?=[A-Za-z0-9+/=]{{16}})|(?:\r?\n|\\{{1,15}}[nr])*+)"
    r"(?:[A-Za-z0-9+/=]|\\{1,15}/)++)*+"
)


def find_credentials(text: str) -> list[Span]:
    """Every credential in the text, sorted and without overlaps."""
    if len(text) <= _SHORT and not _ANY_CUE.search(text.lower()):
        return []
    text = blank_masks(text, "*")
    lowered = _lower(text)
    finders = [find for cue, find in _FINDERS if cue in lowered]
    return merged(span for find in finders for span in find(text, lowered))


def has_cue(text: str) -> bool:
    """False if the text holds neither a credential nor the name of one."""
    lowered = _lower(text)
    if len(lowered) <= _SHORT:
        return _ANY_CUE.search(lowered) is not None
    return any(cue in lowered for cue, _ in _FINDERS)


def _lower(text: str) -> str:
    # The dotted capital I is the one letter whose lower case is longer, and would shift offsets.
    return text.replace("İ", "i").lower()


def _private_keys(text: str, _lowered: str) -> Iterator[Span]:
    position = 0
    while begin := _PEM_BEGIN.search(text, position):
        body = _PEM_WHOLE.match(text, begin.end()) or _PEM_TRUNCATED.match(text, begin.end())
        position = (body or begin).end()
        yield Span("private_key", begin.start(), position)


def _prefixed(
    type_: str, prefix: str, body: str, accept: Callable[[str], bool]
) -> tuple[str, _Finder]:
    """A credential that announces itself by how it starts."""
    opening, pattern = re.compile(re.escape(prefix)), re.compile(body, re.ASCII)

    def find(text: str, _lowered: str) -> Iterator[Span]:
        position = 0
        while start := opening.search(text, position):
            position = start.end()
            if _WORD_START.match(text, start.start()) and (rest := pattern.match(text, position)):
                position = rest.end()
                if accept(start[0] + rest[0]):
                    yield Span(type_, start.start(), position)

    return prefix.lower(), find


def _introduced(
    type_: str, cue: str, rest: str, accept: Callable[[str], bool] = bool
) -> tuple[str, _Finder]:
    """A credential that follows a cue, in any case. It is the one group of `rest`."""
    pattern = re.compile(re.escape(cue) + rest, re.ASCII)

    def find(text: str, lowered: str) -> Iterator[Span]:
        for match in pattern.finditer(lowered):
            secret = text[match.start(1) : match.end(1)]
            if not is_placeholder(secret) and accept(secret):
                yield Span(type_, *match.span(1))

    return cue, find


def _is_basic_auth(encoded: str) -> bool:
    try:
        decoded = base64.b64decode(encoded + "==").decode()
    except ValueError:
        return False
    return ":" in decoded and decoded.isprintable()


_TOKEN = r"((?:[\w~+/|-]|\\{1,15}/|[.:](?=[\w-]))++=*)"
_GAP = r"(?:[ \t]{1,8}|%20)"

# Of two finders that report the same place, the earlier names it.
_FINDERS: tuple[tuple[str, _Finder], ...] = (
    ("private key", _private_keys),
    _prefixed(
        "jwt", "eyJ", r"[\w-]{7,}(?:\.[\w-]*\.[\w-]*(?:\.[\w-]+\.[\w-]+)?)?", lambda s: "." in s
    ),
    *(
        _prefixed("api_key", prefix, body, lambda key: not _SLUG.fullmatch(key))
        for prefix, body in _VENDOR_KEYS.items()
    ),
    _introduced("bearer_token", "bearer", _GAP + _TOKEN, lambda s: len(s) >= 8 and is_opaque(s)),
    _introduced("password", "basic", _GAP + r"([a-z0-9+/]{6,}=*)", _is_basic_auth),
    _introduced(
        "bearer_token",
        "authorization",
        r"[\\\"':= ]{1,24}(?:bearer|token|apikey) " + _TOKEN,
        lambda s: is_opaque(s) or len(s) >= 12,
    ),
    _introduced("password", "://", r"[^\s:/\"]{0,128}+:([^\s/\"?]{1,512})@[\w\[]"),
    _introduced(
        "password",
        "curl ",
        r"(?:(?!curl ).){0,200}?(?<= )(?:-u|--user) ['\"]?[^\s:]{1,64}:([^\s'\"\\]+)",
    ),
    *((ending, partial(find_named, ending=ending)) for ending in NAME_ENDINGS),
)

# Most strings are names and ids, on which one alternation beats a search for each cue.
_SHORT = 64
_ANY_CUE = re.compile("|".join(re.escape(cue) for cue, _ in _FINDERS))
