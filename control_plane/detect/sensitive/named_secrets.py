"""Secrets that have no shape of their own: a name that says secret, a link, then a value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from control_plane.detect.sensitive import secret_values as values
from control_plane.detect.sensitive.secret_links import ELEMENT, LEAD, VALUE
from control_plane.detect.sensitive.secret_names import LONGEST_NAME, NAME_ENDINGS, kind_of
from control_plane.detect.sensitive.spans import Span

# Read backwards: a name's last two words, and what stands before them.
_NAME = re.compile(r"[\w.-]*+(?: [\w.-]++){0,2}")
_CLAUSE_END = re.compile(r"""[ \t]{0,8}(?:$|[\r\n.,;!)"'\\}#]|(?:and|but|y|pero)\b)""")
_LINK_OR_LENGTH = re.compile(r"https?://|\d\d?(?:-\d{1,3}|\+)? (?:characters|digits|caracteres)")
_OPTION = re.compile(r"(?:^| )--[\w-]+$")
_SQL = re.compile(r"(?i:(?:with|encrypted|login|user \w+) password)$|PASSWORD$")

_COOKIE = re.compile(r"""(?:; ?|\\{0,15}["'])?([\w.%$-]{1,64})=("?)([^\s;"'\\]*+)\2""")
_COOKIE_SETTING = re.compile(r"path|domain|expires|max-age|samesite", re.IGNORECASE)
_COOKIE_LOGIN = re.compile(r"sess|sid|auth|token|jwt|remember|[cx]srf", re.IGNORECASE)


class _Given(NamedTuple):
    """A value as it stands after a name."""

    name: str
    lead: re.Match[str]
    value: re.Match[str]
    secret: str


def secret_type(name: str, value: str) -> str | None:
    """The type of credential that a field of this name holds, if it holds one."""
    kind = kind_of(name)
    return _type_of(kind, value) if kind else None


def find_named(text: str, lowered: str) -> Iterator[Span]:
    """Each value that follows the name of a secret, in any syntax."""
    position = read = 0
    while lead := LEAD.search(lowered, position):
        position = end = lead.end("name")
        before = text[max(0, end - LONGEST_NAME) : end]
        name = backwards[0][::-1] if (backwards := _NAME.match(before[::-1])) else ""
        if not (kind := kind_of(name)):
            continue
        if kind == "cookie" and (cookies := list(_cookies(text, lead.end()))):
            yield from (span for span in cookies if span.type)
            position = cookies[-1].end
            continue
        if not (value := (ELEMENT if lead["element"] else VALUE).match(text, lead.end())):
            continue
        part = value.lastgroup or 0
        start, secret = value.start(part), value[part]
        if part == "bare":
            secret = secret.rstrip(".,;:)]}'")
        kind = _kind_in_place(kind, name, before, lead)
        if (type_ := _type_of(kind, secret)) and _is_value(kind, _Given(name, lead, value, secret)):
            yield Span(type_, start, start + len(secret))
            position = value.end()
        elif part == "template":
            position = value.end()
        elif start >= read:  # what is no secret may hold one, so it is searched in its turn
            read = value.end()
        else:  # but only one level deep, which keeps time linear
            position = max(position, value.end() - LONGEST_NAME)


def _cookies(text: str, position: int) -> Iterator[Span]:
    """The value of each cookie of a header. One that is only a preference has no type."""
    while cookie := _COOKIE.match(text, position):
        name, _, value = cookie.groups()
        position = cookie.end()
        login = len(value) >= 6 and _COOKIE_LOGIN.search(name)
        opaque = len(value) >= 8 and (values.is_invented(value) or values.is_generated(value))
        secret = (login or opaque) and not _COOKIE_SETTING.fullmatch(name)
        type_ = "bearer_token" if secret and not values.is_placeholder(value) else ""
        yield Span(type_, *cookie.span(3))


def _kind_in_place(kind: str, name: str, before: str, lead: re.Match[str]) -> str:
    """Some names say secret only in a URL, or only as a variable of the environment."""
    match kind:
        case "signature" if _is_in_query(name, before):
            return "if_long"
        case "bare_key" if name.isupper() or _is_in_query(name, before):
            return "if_generated"
        case "session" if lead["sign"] == "=" and "_id" not in name:
            return "if_generated"
        case "if_invented" if name.endswith(("_PASS", "_PW")):
            return "password"
    return kind


def _is_in_query(name: str, before: str) -> bool:
    return before.removesuffix(name).endswith(("?", "&", "&amp;")) or name.startswith("u0026")


def _type_of(kind: str, value: str) -> str | None:
    type_ = "bearer_token"
    match kind:
        case "if_no_code":  # a payment's authorization is a word or a short code
            counts = len(value) >= 16 or " " in value
        case "if_opaque":  # a token may be a word or a coin
            counts = len(value) >= 16 and values.is_token(value)
        case "cookie":  # and a cookie a biscuit
            counts = values.is_generated(value) or any(span.type for span in _cookies(value, 0))
        case "if_long":
            counts = len(value) >= 8 and values.is_opaque(value)
        case "if_invented":
            type_, counts = "password", values.is_invented(value)
        case "if_digits":
            type_, counts = "password", value.isdigit() and 4 <= len(value) <= 8
        case "if_generated":
            type_, counts = "api_key", values.is_generated(value) or values.is_basic_auth(value)
        case "bare_key":  # in hex, it is an id or a digest
            mixed = len(value) >= 24 and value.lower() != value != value.upper()
            type_, counts = "api_key", mixed and values.is_generated(value)
        case "signature" | "session":
            return None
        case _:
            type_, counts = kind, True
    return type_ if counts and not values.is_placeholder(value) else None


def _is_value(kind: str, given: _Given) -> bool:
    """Whether this is the name's value. What follows a name is as often prose or code."""
    name, lead, value, secret = given
    form, is_password = value.lastgroup, kind in ("password", "if_invented")
    if form == "template" or (lead["element"] and secret.rstrip(":").lower() in NAME_ENDINGS):
        return False
    if form == "bare" and (
        (len(secret) < 4 and not (is_password and lead[0].endswith(("=", " "))))
        or values.is_code(secret)
        or _LINK_OR_LENGTH.match(value.string, value.start())
        or (secret != value[0] and values.is_placeholder(value[0].rstrip(".,;")))
    ):
        return False
    if form == "braced":  # ODBC's quotes, or a format string's field
        return not (values.is_variable(secret.removesuffix("!r")) or values.is_code(secret))
    if lead.lastgroup in ("argument", "space", "nearby"):
        return _is_weakly_linked_value(kind, given)
    if form != "bare":
        return is_password or kind in ("if_no_code", "cookie") or not values.is_sentence(secret)
    if is_password:
        return _is_bare_password(given)
    if kind == "if_digits" or values.is_generated(secret):
        return True
    long = len(secret) >= 24 or (len(secret) >= 8 and any(map(str.isdigit, secret)))
    in_environment = name.isupper() and lead[0].endswith("=")
    return long and (in_environment or not values.is_variable(secret))


def _is_weakly_linked_value(kind: str, given: _Given) -> bool:
    name, lead, value, secret = given
    if kind == "if_digits":
        return lead.lastgroup == "space" and name.endswith("PIN")
    if kind not in ("password", "if_invented"):
        # Among other words, hex is more often a commit or a fingerprint than a token.
        in_doubt = lead.lastgroup == "nearby" and ":" not in lead[0] and kind != "api_key"
        one_case = secret.islower() or secret.isupper()
        return values.is_generated(secret) and not (in_doubt and one_case)
    if lead.lastgroup == "space" and value.lastgroup == "quoted" and _SQL.search(name):
        return True
    if lead.lastgroup == "space" and _OPTION.search(name):
        return not (secret.isalpha() and (secret.isupper() or values.is_remark(secret)))
    if lead.lastgroup == "nearby" and ":" not in lead[0]:
        return False
    return values.is_invented(secret) or values.is_generated(secret)


def _is_bare_password(given: _Given) -> bool:
    name, lead, value, secret = given
    if name.lower().endswith("pwd") and secret.startswith("/"):  # the shell's working directory
        return False
    end = value.start() + len(secret)
    tight = lead[0].endswith("=")  # as in a URL or a shell, where nothing else is a value
    in_code = value.string.startswith((",", ")", " }", " | "), end) or (
        "=" in lead[0] and not tight
    )
    if in_code and values.is_variable(secret):
        return False
    if tight:
        return True
    if len(secret) < 4 or values.is_remark(secret):
        return False
    return values.is_opaque(secret) or bool(_CLAUSE_END.match(value.string, end))
