"""Secrets that have no shape of their own, and are known only by what they are called."""

import re
from collections.abc import Iterator

from control_plane.facts.spans import Span, blank_masks

# Every name of a secret ends in one of these words.
NAME_ENDINGS = (
    *("password", "passwd", "pwd", "passphrase", "passcode", "contraseña", "contrasena", "clave"),
    *("clave de acceso", "secret", "token", "key", "authorization", "cookie"),
)

_NAME = re.compile(
    r"""(?: (?P<password> pass(?:word|wd|phrase|code) | pwd | contrase[nñ]a
              | (?:mi|tu|su)clave | clavedeacceso )
          | (?P<private_key> privatekey )
          | (?P<api_key> secret
              | (?:api|secret|access|account|admin|master|signing|encryption|subscription)key )
          | (?P<if_no_code> (?<!prior)(?<!pre)authorization )
          | (?P<bearer_token> (?:access|refresh|auth|api|session|bearer|bot|security|private)token )
          | (?P<cursor> (?:page|paging|pagination|next|continuation|cursor|sync|idempotency)token )
          | (?P<if_opaque> token | cookie )
        )$""",
    re.VERBOSE,
)
_ANOTHER_PASSWORD = re.compile(r"(?<=password)[-_]?(?:s|\d|confirm|confirmation)$")
_LONGEST_NAME = 24
_NAME_PUNCTUATION = re.compile(r"[-_. ]")

_PLACEHOLDER = re.compile(
    r"(?:(?:bearer|basic) )?(?:[*•.…\s]*|x{3,}|<[\w -]+>|\$?\{\{? ?[\w.]+ ?\}\}?|%s"
    r"|(?-i:\$[A-Z_]+|YOUR_[A-Z_]+)|\[?redacted\]?|true|false|null|none)",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[^\W\d_A-Z]*(?:[-'\u2019/][^\W\d_A-Z]+)*[!?]*")

# Source code says `password = read(...)`, `key: rsa.PrivateKey` and `token = self.current`.
_CODE = re.compile(
    r"""(?:[{\[(]|\$\{) .* | <[A-Za-z_-]+ | [A-Za-z_.]{3,} [(\[] (?!\d) [\w.'(\[]*
      | (?:[A-Za-z_]+\.[\w.]*)? (?i:password|pwd|key|token)""",
    re.VERBOSE,
)
_LINK_OR_LENGTH = re.compile(r"https?://|\d\d?(?:-\d{1,3}|\+)? (?:characters|digits|caracteres)")
_VARIABLE = re.compile(r"[A-Za-z]*(?:[._][A-Za-z]*)+")

# What people say about a password, as opposed to what they say that it is.
_REMARK = re.compile(
    r"""\w+(?:ed|ing|ly|ble|ive|less|ory|ary|ent|ad[ao]|id[ao]|ect[ao]|ari[ao]|ori[ao]|nte|ial|ral)
      | \w+[-'\u2019/].* | (?:in|un)?(?:correct|valid|secure|safe|known|set|necessary)
      | wrong | weak | strong | short | long | empty | blank | optional | secret | private | fine
      | good | okay | here | there | below | above | lost | gone | stolen | given | forgotten
      | hidden | broken | reset | same | simple | easy | hard | complex | unique | random | ready
      | that | this | what | mine | yours | case | must | should | please | your | enter
      | important | string | text | number | integer | bytes | varchar | type | description
      | débil | fuerte | (?:in)?segura | corta | larga | nueva | vieja | opcional | secreta
      | errónea | fácil | difícil | esta | esa | otra | igual | mala | buena | debe | personal""",
    re.VERBOSE | re.IGNORECASE,
)

_LINK = r"""(?: (?:\\{0,15}["'])? \]? \*{0,2} [ \t]{0,8} (?P<sign> => | := | =(?!=) | :(?!:) )
                (?:\*\*(?=\ ))?
              | (?:\ (?:for|to|of|on|de|del|para)(?:\ [\w@.-]{1,40}){1,3}? | \ nueva | \ actual)?
                \ (?: is(?:\ now)? | was | es | era ) (?: : | (?=\ ) )
              | (?<=--password)(?=\ [^-])
            ) [ \t]{0,8}"""
_LEADS = {word: re.compile(re.escape(word) + _LINK, re.VERBOSE) for word in NAME_ENDINGS}

# The closing quote is optional: text gets truncated, and a match that cannot fail cannot rescan.
_VALUE = re.compile(
    r"""(?P<quote>\\{0,15}["'`]) (?![\s),]) (?P<quoted> (?:(?!(?P=quote))(?:\\++.|[^\\\n]))*+ )
      | [“«\u2018] (?P<typeset> [^”»\u2019\n]*+ )
      | (?P<bare> (?: (?![&;,][\w ]{1,32}= | \\{1,15}[nrt"'] | </) [^\s"`] )++ )""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(r"""[ \t]{0,8}(?:$|[\r\n.,;!)"'\\}]|(?:and|but|y|pero)\b)""")


def secret_type(name: str, value: str) -> str | None:
    """The type of credential that a field of this name holds, if it holds one."""
    kind = _kind_of(name)
    return _type_of(kind, value) if kind else None


def find_named(text: str, lowered: str, ending: str) -> Iterator[Span]:
    """Find `name=value`, `"name": "value"` and `name is value`, for names with this ending."""
    position = 0
    while lead := _LEADS[ending].search(lowered, position):
        position = lead.end()
        kind = _kind_of(lowered[max(0, lead.start() - _LONGEST_NAME) : lead.start()] + ending)
        if not kind or not (value := _VALUE.match(text, position)):
            continue
        position = value.end()
        part = value.lastgroup or 0
        secret = value[part].rstrip(".,;:)]}'") if part == "bare" else value[part]
        if part == "bare" and not _is_bare_secret(kind, secret, lead, value):
            continue
        if type_ := _type_of(kind, secret):
            yield Span(type_, value.start(part), value.start(part) + len(secret))


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(blank_masks(value, "*")))


def is_opaque(value: str) -> bool:
    """Whether this reads as something other than a word."""
    return len(value) >= 24 or not ((value.isalpha() and value.isupper()) or _is_words(value))


def _is_words(value: str) -> bool:
    return bool(_WORDS.fullmatch(value[:1].lower() + value[1:]))


def _kind_of(name: str) -> str | None:
    name = _ANOTHER_PASSWORD.sub("", name[-2 * _LONGEST_NAME :].lower())
    if not name.endswith(NAME_ENDINGS):
        return None
    match = _NAME.search(_NAME_PUNCTUATION.sub("", name))
    return match.lastgroup if match and match.lastgroup != "cursor" else None


def _type_of(kind: str, value: str) -> str | None:
    if is_placeholder(value):
        return None
    if kind == "if_no_code":  # a payment's authorization is a word or a short code
        return "bearer_token" if len(value) >= 16 or " " in value else None
    if kind == "if_opaque":  # a token may be a word or a coin, and a cookie a biscuit
        opaque = len(value) >= 16 and is_opaque(value) and (" " not in value or "=" in value)
        return "bearer_token" if opaque else None
    return kind


def _is_bare_secret(kind: str, secret: str, lead: re.Match[str], value: re.Match[str]) -> bool:
    """Without quotes, what follows a name is as often prose or code as it is a secret."""
    if _CODE.fullmatch(secret) or _LINK_OR_LENGTH.match(value.string, value.start()):
        return False
    if kind != "password":
        random = len(secret) >= 24 or any(map(str.isdigit, secret))
        return len(secret) >= 8 and random and not _VARIABLE.fullmatch(secret)
    if lead[0].startswith("pwd") and secret.startswith("/"):  # the shell's working directory
        return False
    if lead[0].endswith("="):
        return True
    if len(secret) < 4 or (lead["sign"] == "=" and _VARIABLE.fullmatch(secret)):
        return False
    if is_opaque(secret):
        return True
    ends_clause = _CLAUSE_END.match(value.string, value.start() + len(secret))
    return bool(ends_clause) and not _REMARK.fullmatch(secret.rstrip("!?"))
