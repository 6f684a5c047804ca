"""Whether a value may be a secret, or is a placeholder, a variable, a setting or a word."""

import base64
import re

from control_plane.detect.sensitive.spans import blank_masks

_SECRET_WORD = r"(?:pass|pwd|pw\b|secret|token|key|cred|auth|contraseña|clave)"
_PLACEHOLDER = re.compile(
    r"""(?:(?:bearer|basic|bot|token)\ (?:token$)?)? (?:
        [*•.…\s_?-]* | x{3,} | x{3,}[x-]+ | 0{8}[0-]* | %s | \$\d | \\[nrt]
      | [\w.-]{0,16}? (?:[*•]{3,}+|x{6,}+|\.\.\.|…) [\w-]{0,6}           # sk-****a1b2
      # What a template, a shell or a tokenizer fills in.
      | <[^\W\d][\w .,:'/-]*> | </\w+> | <\w+>:<\w+> | <[|\uff5c][^<>]+[|\uff5c]>
      | <%.*%> | \[[a-z _-]+\]
      | [$\#%]?\{\{.*\}\} | [$\#%]\{[\w.]+(?::?-|:?\?[^}]*)?\}
      | \$\([a-z_][^)]*\)?
      | \{\d?\} | \$?\{[a-z_ ]+[.:(\[][^}]*\} | (?:\{\ ?[a-z_]+\ ?\}:?)+
      | %\(\w+\)s | %[a-z_]+%
      | (?-i:\$[A-Z][A-Z\d]*_\w+|\$[A-Z_]+|__[A-Z_]+__|@[A-Z_]+@) | \$env:\w+
      | [$:](?:[a-z]+_)*(?:password|pass|pwd|secret|token|key)
      # Where the secret is kept.
      | (?:arn:aws|op://|vault:|env:|file:|ref\+|secretref:|os\.environ/|ENC[\[(]|@Microsoft\.).*
      | projects/[\w-]+/secrets/.* | (?:~|\.\.?|/(?:etc|run|var|home|opt|usr|path|mnt|tmp))/[\w./-]*
      | (?-i:(?:[A-Z][A-Z\d]*_)+(?:PASSWORD|PASS|PWD|SECRET|TOKEN|KEY))
      | \(?(?:redacted|hidden|masked|omitted|removed|filtered|sensitive(?:\ value)?|not\ set)\)?
      | (?-i:[A-Z])[a-z ]{0,40}(?<![^ ])password\ [a-z\d ,.]+ | password\ (?:must|is|should)\ .+
      | true | false | null | none | nil | undefined | n/a | todo | tbd | string\?? | required
      | (?:change|replace|fill)[ _-]?(?:me|it|this|in)(?:[ _-][a-z]+)*
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# `your-api-key`, `sk-PASTE_TOKEN_HERE`: words only, which tell the reader to put a secret there.
_ONLY_WORDS = re.compile(r"(?>[A-Z]?[a-z]{1,16}+|[A-Z]{1,24}+|[ _.-]|\d\d?(?=[_-]))++")
_INSTRUCTION = re.compile(
    rf"""(?:\b|_) (?:your|tu|insert|enter|paste|put|replace|example|sample|dummy|fake|not.a.real)
            .{{0,40}} {_SECRET_WORD}
      | {_SECRET_WORD} .{{0,12}} (?:here|aqu[ií])$ | placeholder | redacted
      | ^(?:(?:my|the|x|some|test)[ _-]?)?(?:api|access|auth|secret|client)[ _-]?
            (?:key|token|secret)$
      | ^(?:my|some|test)[_-](?:key|token)$
    """,
    re.VERBOSE | re.IGNORECASE,
)

_WORDS = re.compile(r"[^\W\d_A-Z]*(?:[-'\u2019/][^\W\d_A-Z]+)*[!?]*")
_ALPHABET = re.compile(r"[\w+/=.~:|!@#$%^&*?-]+", re.ASCII)
_HEX = re.compile(r"(?<![a-z])(?=[a-f-]{0,24}\d)(?=[\d-]{0,32}[a-f])[\da-f-]{16,}", re.IGNORECASE)
_DIGITS_MEET_LETTERS = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)")
_PUBLIC = re.compile(r"(?i:sha\d+|md5)[:-].*|pk_(?:live|test)_.*|0x[\da-fA-F]{40}|AAAA[BCE][23].*")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")

# Source code says `password = read(...)`, `key: rsa.PrivateKey` and `token = self.current`.
_CODE = re.compile(
    r"""(?:[{\[(]|\$[{(]) .* | <[A-Za-z_-]+ | ![A-Za-z]+ | [*&][a-z_]+ | \W+
      | [A-Za-z_$][A-Za-z_.:>?-]+ [(\[<] (?: ["'] .* | (?!\d\d) [\w.,*'(\[\])=:|-]* )
      | (?: [a-z]++_\w++ | [A-Za-z]\w*+(?>\.[a-z_]\w++)++ | function ) [(\[] .*
      | (?: [A-Za-z](?:\.\w+)? | ![01] | null ) [,)}]+ [a-z]\w* [:.=] .*      # minified
      | (?:\w+\.)? \w* (?:PrivateKey|SecretKey|Password)(?:Types?)?(?<![a-z]Password)
      | (?:[A-Za-z_]+\.[\w.]*)? (?i:password|pwd|key|token|secret)
      | (?:self|this|os|process|env|var|local|data|module|settings|config|args|req|request|secrets)
        (?:\??\.\w+)+!?""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[$@]?[A-Za-z_]++(?>(?:\.|->|::)[A-Za-z_]\w*+)*+")
_NAMES_SOMETHING = re.compile(
    rf"[._$>]|^[a-z]+(?:[A-Z][a-z]{{2,}})+$|^.{{1,3}}$|^(?:value|omit)$|(?i:{_SECRET_WORD})"
)

# What people say about a password, as opposed to what they say that it is.
_REMARK = re.compile(
    r"""\w+(?:ed|ing|ly|ble|ive|less|ory|ary|ent|ad[ao]|id[ao]|ect[ao]|ari[ao]|ori[ao]|nte|ial|ral)
      | \w+['\u2019/].* | \w+-\w+ | options? | (?:in|un)?(?:correct|valid|secure|safe|known|set)
      | wrong | weak | strong | short | long | empty | blank | optional | secret | private | fine
      | good | okay | here | there | below | above | lost | gone | stolen | given | forgotten
      | hidden | broken | reset | same | simple | easy | hard | complex | unique | random | ready
      | that | this | what | mine | yours | case | must | should | please | your | enter | sent
      | important | text | number | integer | bytes | varchar | type | description | bool(?:ean)?
      | (?-i:(?:[A-Z][a-z]+)*(?:Str|String|Field|Type|Password|Secret|Bytes|Buffer)) | falsch
      | débil | fuerte | (?:in)?segura | corta | larga | nueva | vieja | opcional | secreta
      | errónea | fácil | difícil | esta | esa | otra | igual | mala | buena | debe | personal""",
    re.VERBOSE | re.IGNORECASE,
)
_MEASURE = re.compile(
    r"""(?i:sha|md|aes|rsa|utf|base|argon|pbkdf|oauth|pkcs|rfc|tls|v)[-\#]?\d[\w.-]{0,5}
      | \d+-[a-z]+ | \d+(?:days|chars) |
      [\d.:/TZ-]+ | \S+@[\w-]+\.[a-z.]+ | \w+://.* | [a-z_]+=.* | .*\\u.* | [A-Z]+\(\d+""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r"[A-Z][a-z]*+(?>,? [A-Za-z]++)++[.:!?]?")
_SIGNS = frozenset("!@#$%^&*")
_LONGEST_PLACEHOLDER = 200


def is_placeholder(value: str) -> bool:
    """Whether this stands for a secret without being one."""
    value = blank_masks(value, "*")
    if len(value) > _LONGEST_PLACEHOLDER:
        return not value.strip("*")
    if _PLACEHOLDER.fullmatch(value):
        return True
    return bool(_ONLY_WORDS.fullmatch(value) and _INSTRUCTION.search(value))


def is_code(value: str) -> bool:
    """Whether this, written without quotes, can only be an expression."""
    return bool(_CODE.fullmatch(value[:_LONGEST_PLACEHOLDER])) and not is_generated(value)


def is_variable(value: str) -> bool:
    """Whether this is spelled as programmers name things: `db_pass`, `userPassword`, `pw`."""
    named = _IDENTIFIER.fullmatch(value) and _NAMES_SOMETHING.search(value)
    return bool(named) and not is_generated(value)


def is_remark(value: str) -> bool:
    """Whether this is a word about a password."""
    plain = len(value) < 32 and not is_invented(value)
    return plain and bool(_REMARK.fullmatch(value.rstrip("!?")))


def is_sentence(value: str) -> bool:
    return bool(_SENTENCE.fullmatch(value))


def is_token(value: str) -> bool:
    return bool(_ALPHABET.fullmatch(value)) and is_opaque(value) and not is_variable(value)


def is_basic_auth(value: str) -> bool:
    """Whether this is `user:password` in Base64."""
    try:
        decoded = base64.b64decode(value + "==").decode()
    except ValueError:
        return False
    return len(value) >= 6 and ":" in decoded and decoded.isprintable()


def is_opaque(value: str) -> bool:
    """Whether this reads as something other than a word."""
    is_word = (value.isalpha() and value.isupper()) or _WORDS.fullmatch(
        value[:1].lower() + value[1:]
    )
    return len(value) >= 24 or not is_word


def is_invented(value: str) -> bool:
    """Whether this looks like a password that someone made up, even with little to say so."""
    if len(value) < 6 or " " in value:
        return False
    mixed = any(map(str.isdigit, value)) or not _SIGNS.isdisjoint(value[1:-1])
    return mixed and not _MEASURE.fullmatch(value)


def is_generated(value: str) -> bool:
    """Whether this looks drawn at random: it changes between cases and digits as no name does."""
    if len(value) < 16 or not _ALPHABET.fullmatch(value):
        return False
    if _PUBLIC.fullmatch(value):
        return False
    pieces = _PIECE.findall(value := value[:_LONGEST_PLACEHOLDER])
    in_words = sum(len(piece) for piece in pieces if len(piece) > 2 and piece[1:].islower())
    changes = len(_DIGITS_MEET_LETTERS.findall(value))
    if changes >= 4 and (_HEX.search(value) or changes * 6 >= len(value)):
        return True
    short = sum(len(piece) <= 2 for piece in pieces)
    mixed = changes >= 2 or not (value.islower() or value.isupper())
    return mixed and short >= 4 and len(pieces) * 4 >= len(value) and in_words < 0.7 * len(value)
