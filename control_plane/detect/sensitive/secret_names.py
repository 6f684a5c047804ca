"""What a name says about the value that it is given."""

import re
from functools import lru_cache

_PASSWORDS = (
    *("password", "passwd", "pwd", "passphrase", "passcode", "contraseña", "contrasena"),
    *("passwort", "kennwort", "mot de passe", "senha", "wachtwoord", "hasło", "пароль"),
    *("密码", "密碼", "パスワード", "비밀번호"),
)

# Every name of a secret ends in one of these words, or in one and a suffix.
NAME_ENDINGS = (
    *_PASSWORDS,
    *("clave de acceso", "clave", "pass", "pw", "psk", "pin", "secret", "token", "key"),
    *("authorization", "auth", "cookie", "credential", "signature", "sig", "session", "sessid"),
    *("sid", "pat", "salt", "pepper", "hmac", "dockerconfigjson"),
)
SUFFIX = (
    r"(?:[-_.]?(?:s|\d\d?|id|confirm(?:ation)?|base(?:64)?|b64|hex|data|value|string|plain"
    r"|prod(?:uction)?|staging|dev|live|test|old|new))?"
)
LONGEST_NAME = 48

# A name is read as words, so `bypass` and `monkey` say nothing. The leftmost match decides.
_KINDS = re.compile(
    rf"""(?: (?P<harmless>
               (?: page | paging | pagination | next | continuation | cursor | sync | idempotency
                 | \b(?:bos|eos|pad|unk|sep|cls|mask|stop|start|end) | special | cancellation
                 | public\ key | starting | resume | client\ request ) \ ?token
             | (?: pub(?:lic|lishable)? | idempotency | cache | partition | sort | foreign | object
                 | row | routing | dedup\w* | site | host | gpg | ssh | kms | s3 | socket | issue
                 | project | file | lock | index | recv | websocket | encoded
                 | translation ) \ ?key
             | (?:prior|pre)\ ?authorization | (?:boarding|day|season|bus|ski)\ ?pass
             | (?:key|secret|token|credential|auth(?:orization)?)\ ?id
             | (?:existing|pull|tls)\ secrets? | tokens | secrets | keys | oldpwd )
           | (?P<password> {"|".join(map(re.escape, _PASSWORDS))}
             | \b(?:mi|tu|su)\ clave | clave\ de\ acceso | \bpsk | pre\ ?shared\ ?key
             | master\ ?auth
             | (?: db | database | sql | pg | postgres | redis | mongo | smtp | mail | ftp
                 | ssh | root | admin | auth | bind | ldap
                 | store | key | require | default | login | wifi ) \ ?(?:pass|pw) )
           | (?P<if_invented> (?:\b|user)(?:pass|pw) )
           | (?P<if_digits> \bpin )
           | (?P<private_key> priv(?:ate)?\ ?key )
           | (?P<api_key> secret
             | (?: api | secret | access | account | admin | master | signing | encryption
                 | subscription ) \ ?key )
           | (?P<if_no_code> authorization )
           | (?P<bearer_token>
               (?:access|refresh|auth|api|session|bearer|bot|security|private) \ ?token )
           | (?P<if_opaque> token )
           | (?P<cookie> cookie )
           | (?P<signature> \bsig | signature | hmac )
           | (?P<session> (?:\b|j)session | sessid | \bsid )
           | (?P<bare_key> (?:^|(?:primary|secondary|unique|item|record|entity|message)\ )key )
           | (?P<if_generated> \w\ key | (?:app|license|auth)key
             | \b(?:auth|credential|pat|salt|pepper|clave|dockerconfigjson) )
         ) \ ?{SUFFIX}$""",
    re.VERBOSE,
)
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ENDING = re.compile(f"(?:{'|'.join(NAME_ENDINGS)}){SUFFIX}$")

# Variables of the environment are also named the other way round: `API_KEY_OPENAI`.
_QUALIFIED = re.compile(
    r"(?:(?P<if_invented>PASSWORD)|(?P<if_generated>SECRET|TOKEN|API_KEY))(?:_[A-Z\d]+){1,2}$"
)
_ABOUT = re.compile(
    r"_(?:ID|ARN|NAME|FILE|PATH|DIR|UR[LI]|HASH\w*|SHA\d*|ADDRESS|MINT|VERSION|REGEX|PATTERN|POLICY"
    r"|ALGO\w*|ENC\w+|SCHEME|TTL|TIMEOUT|EXPIR\w+|AGE|CHARS\w*)$"
)


def kind_of(name: str) -> str | None:
    """The type of credential that this name holds, or what its value must be to count as one."""
    return _kind_of(name[-LONGEST_NAME:])


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> str | None:
    if not _ENDING.search(name[-32:].lower()):
        qualified = _QUALIFIED.search(name)
        return qualified.lastgroup if qualified and not _ABOUT.search(name) else None
    match = _KINDS.search(" ".join(_BETWEEN_WORDS.sub(" ", name).lower().split()[-4:]))
    return match.lastgroup if match and match.lastgroup != "harmless" else None
