"""Telephone numbers.

Almost any run of digits is a valid number somewhere. So one counts only if its form says so (a
country code, or North American punctuation) or the words around it do.
"""

import re
from collections.abc import Iterator
from functools import cache

import phonenumbers

from control_plane.detect.sensitive.spans import Span

CUE = r"\d(?:[ ().+-]{0,3}\d){6}"
"""For a sieve: every number has seven digits."""
_CANDIDATE = re.compile(
    r"""(?=[+(\d][\d ().+-]{6}) (?<![\w\#$€£/+]) (?<!\d[.:-]) (?<![A-Z]-)
        (?P<number> \+? (?:\d{1,4}[ .-]?(?=\())? (?:\(\+?\d{1,4}\)[ .-]?)?
                    \d{1,15}+ (?:[ .-]\d{1,10}+(?![:/]\d)){0,6} )
        (?:\ ?(?:x|ext\.?\ ?)\d{1,6})?
        (?![\w%€]|[.:/-]\d)""",
    re.VERBOSE | re.ASCII,
)
_DATE_OR_AMOUNT = re.compile(
    r"""(?:19|20)\d\d([.-])[01]?\d\1[0-3]?\d(?:\ .*)?
      | [0-3]?\d([.-])[0-3]?\d\2(?:19|20)\d\d(?:\ .*)?
      | (?:19|20)\d\d-(?:19|20)\d\d
      | \+?[\d ]+\.\d{1,2}
      | \+?\d{1,3}(?:[. ]\d{3})*[. ]000""",
    re.VERBOSE,
)
_NORTH_AMERICAN = re.compile(r"(?:(?:00)?1[ .-])?(?:\(\d{3}\) ?\d{3}[ -]|\d{3}([.-])\d{3}\1)\d{4}")

_LABELS = r"(?:tele|cell)?phones?|tel|mobile|cell|fax|tel[eé]fonos?|tl?fn?o?|m[oó]vil|celular"
_CUE = re.compile(
    rf"""(?=[a-z]) (?: (?<![^\W\d_]) | (?-i:(?<=[a-z]{{3}})(?=[A-Z])) )
         (?: {_LABELS} | landline | hotline | whatsapp | sms | voicemail | msisdn
           | call(?:s|ed|ing|back)? | dial(?:l?ed)? | ring | text(?:ed)? | answering | reach(?:ed)?
           | contact(?:ed|o)? | messages?(?=\ (?:to|on|at|me)\b) | (?:my|mi)\ n[uú]m(?:ber|ero)
           | (?:desk|office|home|work|oficina)(?=\ ?:) | ll[aá]m[aeo]\w{{0,5}} | mensajes? | fijo )
         (?: (?![^\W\d_]) | (?-i:(?=[A-Z])) )""",
    re.VERBOSE | re.IGNORECASE,
)
_LABEL_AFTER = re.compile(rf"[ (-]{{1,3}}(?:{_LABELS}|office|home|work)\b(?! ?:| \w)", re.I)
_OTHER_NUMBER = re.compile(
    r"""(?<![a-z]) (?=[a-z])
      (?: ids? | order | item | product | tracking | invoice | ticket | case | account
      | ref(?:erence)? | serial | code | zip | sku | imei | model | price | total | amount
      | licen[sc]e | pedido | factura | cuenta | c[oó]digo | referencia | art[ií]culo | importe
      ) s? (?![a-z])
      | , (?= [\s\\]* " (?!number|value) [^"]{1,30} ": )    # the next field of a JSON object
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CUE_DISTANCE = 40
_NOT_DIGITS = str.maketrans("", "", "+() .-")


class _Nearest:
    """The last of some words shortly before each number of a text, which is read only once."""

    def __init__(self, words: re.Pattern[str]) -> None:
        self._words, self._read, self._last = words, 0, (0, 0)

    def before(self, number: re.Match[str]) -> int:
        """Where that word ends, or 0."""
        reach = number.start() - _CUE_DISTANCE
        for word in self._words.finditer(number.string, max(self._read, reach), number.start()):
            self._last = word.span()
        self._read = number.end()
        return self._last[1] if self._last[0] >= reach else 0


def find_phones(text: str) -> Iterator[Span]:
    cues, others = _Nearest(_CUE), _Nearest(_OTHER_NUMBER)
    for match in _CANDIDATE.finditer(text):
        if _is_phone(match, cues, others):
            yield Span("phone", *match.span())


def _is_phone(match: re.Match[str], cues: _Nearest, others: _Nearest) -> bool:
    number = match["number"]
    digits = number.translate(_NOT_DIGITS)
    if not 7 <= len(digits) <= 15 or _DATE_OR_AMOUNT.fullmatch(number):
        return False
    if "+" in number and _is_possible(digits):
        return True
    # The nearer word wins: "call about order 12345678" names an order.
    cue, other = cues.before(match), others.before(match)
    if cue or other:
        return cue > other
    return bool(_NORTH_AMERICAN.fullmatch(number) or _LABEL_AFTER.match(match.string, match.end()))


def _is_possible(digits: str) -> bool:
    """Whether this is a country's code and then a number of a length that it uses."""
    for size in (1, 2, 3):
        if plan := _numbering_plan(digits[:size]):
            lengths, trunk_prefix = plan
            national = digits[size:]
            return len(national) in lengths or len(national.removeprefix(trunk_prefix)) in lengths
    return False


@cache
def _numbering_plan(code: str) -> tuple[frozenset[int], str] | None:
    if code.startswith("0") or int(code) not in phonenumbers.COUNTRY_CODE_TO_REGION_CODE:
        return None
    region = phonenumbers.region_code_for_country_code(int(code))
    plan = phonenumbers.PhoneMetadata.metadata_for_region_or_calling_code(int(code), region)
    if not (plan and plan.general_desc):
        return None
    return frozenset(plan.general_desc.possible_length), plan.national_prefix or ""
