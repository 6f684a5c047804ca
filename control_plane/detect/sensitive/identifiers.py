"""E-mail and IP addresses, cards, IBANs and national ids: a shape first, then its checksum."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from functools import cache
from string import ascii_letters

from stdnum import numdb
from stdnum.br import cpf
from stdnum.cl import rut
from stdnum.cn import ric
from stdnum.es import dni, nie
from stdnum.it import codicefiscale
from stdnum.mx import curp
from stdnum.us import ssn

from control_plane.detect.sensitive.spans import Span

# A pattern that opens with a set of characters is tried only where one of them stands, which is
# several times quicker. So these patterns take one character first, and then look behind it.

# The first digit of what is not part of a longer word, a decimal fraction or a dashed serial number
_STARTS = r"(?<![A-Za-z0-9].)(?<![0-9][.-].)"
_END = r"(?![A-Za-z0-9]|[.-][0-9])"
_CUE_DISTANCE = 48

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ\u0370-\u04ff"
_EMAIL = re.compile(
    rf"(?<![{_LETTER}_%+])[{_LETTER}_](?>[{_LETTER}_.+'-]|%(?!40)){{0,63}}+"
    rf"(?:@|%40)(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}(?!(?:png|jpe?g|gif|svg|webp)\b)[A-Za-z]{{2,24}}"
)

# `git@host:path`, `scp file ana@host:/tmp` and `ssh://ana@host` name a login on a machine.
_REMOTE_PATH = re.compile(r":(?:~|/\w|[A-Za-z][\w./-]{0,100}\.git\b)")
_LOGIN_CUE = re.compile(r"(?:\b(?:ssh|sftp|git|rsync)://|\b(?:ssh|sftp)(?: -\w(?: \S+)?)* )$")

_IPV4 = re.compile(
    r"[0-9](?<![A-Za-z0-9].)(?<![0-9]\..)[0-9]{0,2}+(?:\.[0-9]{1,3}+){3}(?!\.?[0-9]|[A-Za-z])"
)
_IPV6 = re.compile(
    r":(?<=(?<![A-Za-z0-9])[0-9a-fA-F]{4}:):?[0-9a-fA-F]{1,4}+(?:::?[0-9a-fA-F]{1,4}+){0,6}(?![\w:])"
)
_VERSION_CUE = re.compile(r"(?:versi[oó]n|release|build|section|==)\W{0,6}$", re.IGNORECASE)

# Looking ahead lets candidates overlap, so a number beside a card does not hide it.
_CARD_SHAPES = tuple(
    re.compile(rf"[0-9]{_STARTS}(?=([0-9]{{3}}(?:{shape}))(?![A-Za-z0-9]|\.[0-9]))")
    for shape in (
        r"[0-9]{8,15}+|([ .-])(?:[0-9]{6}\2[0-9]{4,5}|[0-9]{4}\2[0-9]{4}\2[0-9]{1,4})",
        r"(?:[ -][0-9]{4}){3}[ -][0-9]{3}",
    )
)
_MAY_HOLD_CARD = re.compile(r"[0-9](?<![0-9].)[0-9 .-]{11}")
_DOUBLED = str.maketrans("0123456789", "0246813579")
_ISSUED_CARD = re.compile(
    r"""4\d{12}(?:\d{3}){0,2}                          # Visa
      | (?:5[0-8]|2[2-7])\d{14}                        # Mastercard, Maestro, Mir
      | 3[47]\d{13}                                    # American Express
      | 3(?:0[0-5]|[689]\d)\d{11}                      # Diners Club
      | 35\d{14}(?:\d{3})? | (?:1800|2131)\d{11}       # JCB
      | 6\d{15}(?:\d{3})?                              # Discover, UnionPay, Maestro""",
    re.VERBOSE,
)
_POSSIBLE_CARD = re.compile(r"[2-9]\d{12,18}|(?:5[06-8]|6\d|06)\d{10}")
_CARD_CUE = re.compile(
    r"(?:card|tarjeta|maestro|visa|amex|\b(?:cc|pan)\b)(?:(?!track|order|pedido)\D)*$", re.I
)

_IBAN_START = re.compile(r"[0-9](?<=(?<![A-Za-z0-9])([A-Za-z]{2}).)[0-9](?=[ -]?[A-Za-z0-9]{4})")

_IBAN_CHARACTERS = {"n": "[0-9]", "a": "[A-Za-z]", "c": "[A-Za-z0-9]"}
_IBAN_DIGITS = str.maketrans({c: str(int(c, 36)) for c in ascii_letters} | {" ": "", "-": ""})

_SSN_CUE = re.compile(r"(?:ssn|social[ _]?security|seguro social)\D*$", re.IGNORECASE)
_UNDASHED_SSN = re.compile(rf"[0-9]{_STARTS}[0-9]{{2}}([ .]?)[0-9]{{2}}\1[0-9]{{4}}{_END}")

_NATIONAL_IDS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "us_ssn": (r"\d{3}-\d{2}-\d{4}", ssn.is_valid),
    # A lone letter after a space counts only as a capital: "12345678 y" is Spanish prose.
    "es_dni": (r"\d{2}\.?\d{3}\.?\d{3}(?:-?[A-Za-z]| [A-Z])", dni.is_valid),
    "es_nie": (r"[XYZxyz][ -]?\d{7}(?:-?[A-Za-z]| [A-Z])", nie.is_valid),
    "br_cpf": (r"\d{3}\.\d{3}\.\d{3}-\d{2}", cpf.is_valid),
    "cl_rut": (r"\d{1,2}\.\d{3}\.\d{3}-[\dkK]", rut.is_valid),
    "cn_ric": (r"[1-8]\d{5}(?:19|20)\d{9}[\dX]", ric.is_valid),
    "it_codice_fiscale": (r"[A-Z]{6}\d{2}[A-Z]\d{2}[A-Z]\d{3}[A-Z]", codicefiscale.is_valid),
    "mx_curp": (r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d", curp.is_valid),
}
_NATIONAL_SHAPES = "|".join(f"(?P<{name}>{shape})" for name, (shape, _) in _NATIONAL_IDS.items())
_NATIONAL_ID = re.compile(
    rf"[0-9A-Zxyz]{_STARTS}(?=[\w. -]{{8}})(?<=(?=(?:{_NATIONAL_SHAPES}){_END}).)", re.ASCII
)

# For a sieve. A text that lacks the cue holds none of that kind.
_EDGE = "(?:^|$|[^A-Za-z0-9])"
IBAN_CUE = rf"{_EDGE}[A-Za-z]{{2}}\d\d[ -]?[A-Za-z0-9]{{4}}"
CARD_CUE = r"\d{12}|\d{4}[ .-]\d{4}"
IP_ADDRESS_CUE = r"\d\.\d{1,3}\.\d{1,3}\.\d|[0-9a-fA-F]{4}::?[0-9a-fA-F]"
_ID_SHAPES = (*(shape for shape, _ in _NATIONAL_IDS.values()), r"\d{3}[ .]?\d\d[ .]?\d{4}")
NATIONAL_ID_CUE = f"{_EDGE}(?:{'|'.join(_ID_SHAPES)}){_EDGE}"


def find_emails(text: str) -> Iterator[Span]:
    for match in _EMAIL.finditer(text) if "@" in text or "%40" in text else ():
        start, end = match.span()
        remote = _REMOTE_PATH.match(text, end) or _follows(_LOGIN_CUE, text, start)
        if not (remote or match[0].startswith("git@")):
            yield Span("email", start, end)


def find_ip_addresses(text: str) -> Iterator[Span]:
    for pattern, before in ((_IPV6, len("abcd")), (_IPV4, 0)):
        for match in pattern.finditer(text):
            start, end = match.start() - before, match.end()
            if _is_someones_address(text[start:end]) and not _follows(_VERSION_CUE, text, start):
                yield Span("ip_address", start, end)


def find_cards(text: str) -> Iterator[Span]:
    """One number in ten passes Luhn, so it also takes an issuer's range or a word like "card"."""
    for shape in _CARD_SHAPES if _MAY_HOLD_CARD.search(text) else ():
        for match in shape.finditer(text):
            digits = (match[0] + match[1]).replace(" ", "").replace("-", "").replace(".", "")
            if _passes_luhn(digits) and (
                _ISSUED_CARD.fullmatch(digits)
                or (_POSSIBLE_CARD.fullmatch(digits) and _follows(_CARD_CUE, text, match.start()))
            ):
                yield Span("card", match.start(), match.end(1))


def find_ibans(text: str) -> Iterator[Span]:
    for start in _IBAN_START.finditer(text):
        shape = _iban_shape(start[1].upper())
        match = shape.match(text, start.start(1)) if shape else None
        if match and _has_iban_checksum(match[0]):
            yield Span("iban", *match.span())


def find_national_ids(text: str) -> Iterator[Span]:
    position = 0
    while match := _NATIONAL_ID.search(text, position):
        name = str(match.lastgroup)
        start, position = match.span(name)
        _, is_valid = _NATIONAL_IDS[name]
        if is_valid(match[name].replace(".", "")):
            yield Span(name, start, position)
    # An SSN has no checksum: without its dashes, only the words before it tell it apart.
    for match in _UNDASHED_SSN.finditer(text):
        if _follows(_SSN_CUE, text, match.start()) and ssn.is_valid(re.sub(r"\D", "", match[0])):
            yield Span("us_ssn", *match.span())


def _follows(cue: re.Pattern[str], text: str, start: int) -> bool:
    return bool(cue.search(text, max(0, start - _CUE_DISTANCE), start))


def _passes_luhn(digits: str) -> bool:
    summed = digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)
    return (sum(summed.encode()) - ord("0") * len(summed)) % 10 == 0


def _is_someones_address(candidate: str) -> bool:
    try:
        address = ipaddress.ip_address(candidate)
    except ValueError:
        return False
    is_netmask = candidate.startswith("255.")
    return not (address.is_loopback or address.is_unspecified or is_netmask)


def _has_iban_checksum(number: str) -> bool:
    return int((number[4:] + number[:4]).translate(_IBAN_DIGITS)) % 97 == 1


@cache
def _iban_shape(country: str) -> re.Pattern[str] | None:
    """Each country has one layout, which is what tells an IBAN's end from the next word."""
    _, entry = numdb.get("iban").info(country)[0]
    if "bban" not in entry:
        return None
    fields = re.findall(r"(\d+)!([nac])", entry["bban"])
    account = "".join(f"(?:[ -]?{_IBAN_CHARACTERS[kind]}){{{size}}}" for size, kind in fields)
    return re.compile(rf"\w{{4}}{account}(?![A-Za-z0-9])")
