"""Telephone numbers.

Almost any run of digits is a valid number somewhere. So one counts only if its form says so (a
country code, or North American punctuation) or the words around it do.
"""

import re
from collections.abc import Iterator

import phonenumbers

from control_plane.facts.spans import Span

_CANDIDATE = re.compile(
    r"""(?=[+(\d]) (?<![\w\#$€£/+]) (?<!\d[.:-]) (?<![A-Z]-)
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
    rf"""(?: (?<![^\W\d_]) | (?-i:(?<=[a-z]{{3}})(?=[A-Z])) )
         (?: {_LABELS} | landline | hotline | whatsapp | sms | voicemail | msisdn
           | call(?:s|ed|ing|back)? | dial(?:l?ed)? | ring | text(?:ed)? | answering | reach(?:ed)?
           | contact(?:ed|o)? | messages?(?=\ (?:to|on|at|me)\b) | (?:my|mi)\ n[uú]m(?:ber|ero)
           | (?:desk|office|home|work|oficina)(?=\ ?:) | ll[aá]m[aeo]\w{{0,5}} | mensajes? | fijo )
         (?: (?![^\W\d_]) | (?-i:(?=[A-Z])) )""",
    re.VERBOSE | re.IGNORECASE,
)
_LABEL_AFTER = re.compile(rf"[ (-]{{1,3}}(?:{_LABELS}|office|home|work)\b(?! ?:| \w)", re.I)
_OTHER_NUMBER = re.compile(
    r"""(?<![a-z]) (?: ids? | order | item | product | tracking | invoice | ticket | case | account
      | ref(?:erence)? | serial | code | zip | sku | imei | model | price | total | amount
      | licen[sc]e | pedido | factura | cuenta | c[oó]digo | referencia | art[ií]culo | importe
      ) s? (?![a-z])
      | , (?= [\s\\]* " (?!number|value) [^"]{1,30} ": )    # the next field of a JSON object
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CUE_DISTANCE = 40


def find_phones(text: str) -> Iterator[Span]:
    for match in _CANDIDATE.finditer(text):
        if len(match["number"]) >= 7 and _is_phone(match):
            yield Span("phone", *match.span())


def _is_phone(match: re.Match[str]) -> bool:
    number = match["number"]
    if not 7 <= sum(map(str.isdigit, number)) <= 15 or _DATE_OR_AMOUNT.fullmatch(number):
        return False
    if "+" in number and _is_possible(number):
        return True
    # The nearer word wins: "call about order 12345678" names an order.
    cue, other = _nearest(_CUE, match), _nearest(_OTHER_NUMBER, match)
    if cue or other:
        return cue > other
    if _NORTH_AMERICAN.fullmatch(number):
        return _is_possible("+1" + re.sub(r"\D", "", number)[-10:])
    return bool(_LABEL_AFTER.match(match.string, match.end()))


def _nearest(words: re.Pattern[str], number: re.Match[str]) -> int:
    """Where the last of these words shortly before the number ends, or 0."""
    found = words.finditer(number.string, max(0, number.start() - _CUE_DISTANCE), number.start())
    return max((word.end() for word in found), default=0)


def _is_possible(international: str) -> bool:
    try:
        number = phonenumbers.parse(international)
    except phonenumbers.NumberParseException:
        return False
    reason = phonenumbers.is_possible_number_with_reason(number)
    return reason == phonenumbers.ValidationResult.IS_POSSIBLE
