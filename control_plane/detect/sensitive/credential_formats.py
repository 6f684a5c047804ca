"""The table of credential formats: those known by their shape, and those known by their place."""

from collections.abc import Callable
from typing import NamedTuple

from control_plane.detect.sensitive.secret_values import (
    is_basic_auth,
    is_generated,
    is_invented,
    is_opaque,
)

_URL64 = r"[\w-]"
_ALNUM = r"[A-Za-z0-9]"
_HEX = r"[0-9a-f]"
_BEFORE_WORDS = r"""(?<![^\s"'`])(?=[^\s\d]{0,32}+\d)([^\s"'`]{6,64}+)["'`]?"""

# Prefixes, apart by spaces, and what follows any of them. Each starts a word.
_API_KEYS = {
    "esk_": _URL64 + "{43,}",
    "sk- GOCSPX- 1//0 hvs. hvb. hvr. pypi-AgE dckr_pat_ dckr_oat_ nvapi- tskey-": _URL64 + "{20,}",
    "glpat- gldt- glrt- glptt- glcbt- gloas- glagent-": r"[\w-]{20,}(?:\.\w\w\.\w{9})?",
    "sk_live_ sk_test_ rk_live_ rk_test_": r"\w{10,}",
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\w{22,}",
    "xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xoxe.xoxp- xoxe.xoxb- xapp-": r"[\w%-]{10,}",
    "AKIA ASIA ABIA ACCA": r"[A-Z0-9]{16}\b",
    "LTAI AKID": _ALNUM + r"{16,32}\b",
    "AIza AGE-SECRET-KEY-1 pat-na1- pat-eu1- sgp_ napi_ dnkey- wandb_v1_": _URL64 + "{30,}",
    "ya29. dp.pt. dp.st. dp.sa. dp.ct. sk.eyJ sl.u. sl.B": r"(?=[\w.-]{20})[\w-]+(?:\.[\w-]+)*",
    "sq0atp- sq0csp- PMAK- NRAK- NRII- NRAA- xkeysib- xsmtpsib- CFPAT- figd_": _URL64 + "{22,}",
    "lsv2_ pcsk_ glsa_ sntryu_ sbp_ sb_secret_ pscale_ fo1_ rnd_ nfp_ CCIPAT_": _URL64 + "{24,}",
    "tvly- pplx- bkua_ signkey- HRKU- EAAA": _URL64 + "{24,}",
    "whsec_ glc_ sntrys_ ATATT ATCTT ops_eyJ fm2_ ABSK FwoGZXIv IQoJb3Jp": r"[\w+/=-]{24,}",
    "hf_ gsk_ xai- npm_ r8_ sk_ csk- ntn_ secret_ lin_api_ jina_ phx_ rubygems_": r"\w{30,}",
    "shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_ dor_v1_ pul- sqp_ squ_ sqa_": r"[0-9a-fA-F]{32,}",
    "AKCp cmVmdGtu EAAB EAAC EAAG ATBB fw_ vcp_ rpa_": _ALNUM + "{24,}",
    "SG.": r"[\w-]{16,32}\.[\w-]{32,}",
    "SK key- fc-": _HEX + r"{32}\b",
    "dapi": _HEX + r"{32}(?:-\d)?\b",
    "re_": _ALNUM + r"{8}_\w{20,}",
    "pat": _ALNUM + r"{14}\." + _HEX + "{64}",
    "oy2": r"[a-z0-9]{43}\b",
    "dt0c01.": r"\w{24}\.\w{64}",
    "MT Mj Mz ND NT Nj Nz OD OT": r"[\w-]{22,26}+\.[\w-]{6}\.[\w-]{27,}",  # a Discord bot's
}
PREFIXED = {
    "jwt": {"eyJ": r"[\w-]{7,}(?:\.[\w-]*\.[\w-]*(?:\.[\w-]+\.[\w-]+)?)?"},
    # A PEM file in Base64, as Kubernetes holds it.
    "private_key": {"LS0tLS1CRUdJTi": r"\w{0,16}?(?:UFJJVkFUR|BSSVZBVEU|QUklWQVRF)[\w+/=]+"},
    "api_key": _API_KEYS,
}

# API keys that are known by their middle, in lower case: what stands before it, and what follows.
INFIXED = {
    ":aa": (r"\d{8,10}", r"[\w-]{30,}"),  # Telegram
    ".atlasv1.": (_ALNUM + "{14}", r"[\w=-]{40,}"),  # Terraform Cloud
    "q~": (r"[\w.~-]{3}\d", r"[\w.~-]{30,}"),  # Microsoft Entra
    "-us": (r"\b" + _HEX + "{32}", r"\d\d?\b"),  # Mailchimp
    # Many vendors write NAME_live_… or NAME_sk_…. Publishable keys and ids are left out.
    **{
        f"{gap}{word}{gap}": (
            r"(?:(?<![A-Za-z0-9\\])|(?<=\\[nrt]))(?!pk|cs|pub|idem)[A-Za-z]{2,12}",
            rf"(?=(?:[a-z\d]{{1,24}}[_-])?{_ALNUM}{{20}}){_URL64}+",
        )
        for word in ("live", "test", "prod", "sk", "pat", "api", "key", "token", "secret")
        for gap in "_-"
    },
}

# Passwords that are known by what follows them: a cue, and a pattern whose one group is the secret.
FOLLOWED = {
    "@tcp(": r":(?<=\w:)([^\s:]{1,64})@tcp\(",  # Go's MySQL driver
    " the password": rf"{_BEFORE_WORDS} (?:is|as) the password",
    " your password": rf"{_BEFORE_WORDS} (?:is|as) your password",
    " my password": rf"{_BEFORE_WORDS} (?:is|as) my password",
}


class Place(NamedTuple):
    """Where a credential stands: after any of `cues`, as the last group of `rest` that matches."""

    type: str
    cues: str
    """In lower case, apart by `|`."""
    rest: str
    accept: Callable[[str], bool] = bool

    @property
    def openings(self) -> list[str]:
        """Each cue, with the space that must follow it, if one must."""
        space = " " if self.rest.startswith(_OPTIONS) else ""
        return [cue + space for cue in self.cues.split("|")]


_GAP = r"(?:[ \t]{1,8}|%20)"
_TOKEN = r"((?>[\w~+/|%-]|\\{1,15}/|[.:](?=[\w-]))++=*)"
_SCHEME = r"(?i:bearer|token|api-?key|key|bot|ssws|oauth|splunk|negotiate|ntlm) (?!\w{1,32}=[^=\s])"
_USER = r"""[^\s:/"]{0,128}+:"""
_QUOTED = r"""\\?["']([^"'\\\n]{1,128})\\?["']"""
_WORD = rf"""(?:{_QUOTED}|([^\s"'`\\;|-][^\s"'`\\;|]*+))"""
_OPTIONS = r"(?:(?: \\\n|) ++[^\s|;]{1,200}+){0,12}?(?: \\\n|) ++"
_ARGUMENT = r"[^,()\n]{1,200}+,\s{0,24}+"
_LAST_ARGUMENT = _QUOTED + r"\s{0,24}[,)]"

PLACES = (
    # Headers
    Place("bearer_token", "bearer", _GAP + _TOKEN, lambda s: len(s) >= 8 and is_opaque(s)),
    Place(
        "bearer_token",
        "authorization",
        r"""[\\"':=, \]]{1,24}""" + _SCHEME + _TOKEN,
        lambda s: is_opaque(s) or len(s) >= 12,
    ),
    Place("password", "basic", _GAP + r"([A-Za-z0-9+/]{6,}=*)", is_basic_auth),
    # URLs and connection strings
    Place("password", "://", _USER + r"""([^\s/"?]{1,512}|(?!\d+[/?])[^\s"@]{1,64})@[\w\[${<]"""),
    Place("api_key", "://", r"(\w{20,128}+)(?::|:x-oauth-basic)?@\w", is_generated),
    Place("api_key", "?code=|&code=|appid=|&rlkey=", r"([\w%/+=.~-]+)", is_generated),
    Place("password", "jdbc:oracle:thin:|sqlplus ", r"(?:-\w )?\w{1,64}/([^\s@]{1,64})@"),
    Place("password", ":5432:|:*:", r"[\w*-]{1,64}:[A-Za-z_*][\w.-]{0,64}:(\S+)", is_opaque),
    Place("api_key", "hooks.slack.com/", r"\w{1,12}/(T\w{1,16}/\w{1,16}/[\w/]{12,})"),
    Place("api_key", "/api/webhooks/", r"\d{8,24}/([\w-]{24,})"),
    Place("api_key", ".office.com/webhook", r"(?:b2)?/([\w@/-]{40,})"),
    Place("api_key", "hooks.zapier.com/hooks/catch/", r"(\d{1,16}/\w+)"),
    Place("api_key", "infura.io/v3/|alchemy.com/v2/", r"([\w-]{20,})"),
    # Key files other than PEM: PuTTY's, and a JSON Web Key
    Place("private_key", "private-lines:", r" \d{1,3}\s{1,2}((?>\s{0,2}[\w+/=]{16,}+)++)"),
    Place(
        "private_key",
        '"kty"',
        r'(?::\s?"[^"]{1,700}+",\s{0,16}+"\w{1,8}"){1,8}?(?<="[dk]"): ?"([\w-]+)',
        is_generated,
    ),
    # SQL and source code
    Place("password", "identified ", rf"(?i:with \w{{1,40}} )?(?i:by) {_QUOTED}"),
    Place("password", "identified ", r"(?i:by) ([\w#$]{1,64}+)(?=;| [A-Z]{4})", is_invented),
    Place("password", "set password for ", r"\S{1,96} = (?i:password\()?" + _QUOTED),
    Place("password", "auth=(|auth = (|basicauth(|digestauth(", _ARGUMENT + _LAST_ARGUMENT),
    Place(
        "password",
        "auth(|credential(|credentials(|login(|authenticate(|client(|bind_s(",
        _ARGUMENT + _LAST_ARGUMENT,
        is_invented,
    ),
    Place("password", "connection(|connect(|pdo(|mysqli(", _ARGUMENT * 2 + _LAST_ARGUMENT),
    Place(
        "api_key",
        "client(|api(|fernet(|hmac(|hmac.new(|jwt.sign(|jwt.verify(|jwt.encode(|jwt.decode(",
        f"(?:{_ARGUMENT})??b?(?=.[^,]{{16}}){_LAST_ARGUMENT}",
        is_generated,
    ),
    # Command lines
    Place(
        "password",
        "curl",
        _OPTIONS + r"""(?:-u ?|--(?:proxy-)?user[ =])['"]?[^\s:]{1,64}:([^\s'"\\]+)""",
    ),
    Place("api_key", "curl", _OPTIONS + r"""-u ['"]?([\w-]{16,200}+):(?!\w)""", is_generated),
    Place(
        "password", "mysql|mysqldump|mysqladmin|mariadb|mariadb-dump|7z", _OPTIONS + "-p" + _WORD
    ),
    Place("password", "sshpass", " -p ?" + _WORD),
    Place(
        "password",
        " login|mongo|mongosh|mongodump|mongorestore|mongoexport|cqlsh|cypher-shell|twine",
        _OPTIONS + r"-p (?![\d:]+(?:\s|$))" + _WORD,
    ),
    Place("password", "sqlcmd|bcp|zip|mosquitto_pub|mosquitto_sub", _OPTIONS + "-P " + _WORD),
    Place("password", "redis-cli", _OPTIONS + "(?:-a|AUTH) " + _WORD),
    Place("password", "ldapsearch|ldapadd|ldapmodify|ldapwhoami", _OPTIONS + "-w " + _WORD),
    Place("password", "smbclient", _OPTIONS + r"""-U ['"]?[^\s%]{1,64}%([^\s'"]+)"""),
    Place("password", "htpasswd", r" -\w{0,4}b\w{0,4} (?:\S{1,200} ){1,2}" + _WORD),
    Place("password", "rabbitmqctl", r" (?:add_user|change_password) \S{1,64} " + _WORD),
    Place("password", "/user:|net user ", r"\S{1,64} " + _WORD, is_invented),
    Place("password", "convertto-securestring", " (?:-String )?" + _QUOTED),
    Place(
        "password",
        "echo",
        rf" (?:-n )?{_WORD} ?\| ?(?:sudo -S|[^\n|]{{0,120}}(?:-stdin|--with-token|chpasswd))",
    ),
    Place("password", "snmp-server community|enable secret", r" (?:\d )?" + _WORD, is_invented),
    # Prose: "the credentials are admin / …"
    Place(
        "password",
        "creds|credentials|login|log in|sign in|user/pass|username/password",
        r"(?: [a-z]{1,16}+){0,5}:? `?[\w.@-]{2,64}+`?"
        r"(?: / |[:/])`?([^\s`/]{5,64}[^\s`/.,)])(?![^\s`]\S)",
        lambda s: is_invented(s) and len(s) >= 8 and s[0].isalpha(),
    ),
)
