"""Numbers, amounts, dates and ids, read so that differences of format disappear."""

import re
from decimal import Decimal

from control_plane.detect.claims.lexicon import CURRENCIES, MONTHS, NUMBERS, SCALES, UNITS
from control_plane.detect.claims.terms import Term
from control_plane.detect.literals import one_of
from control_plane.detect.wording import GROUP

_MONTH = rf"(?:{one_of(MONTHS)})\b"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b"
_YEAR = r"[12]\d{3}\b"
DATE = rf"""
      \d{{4}}[-/]\d\d?[-/]\d\d?(?:t|\b) | \d\d?[-/.]\d\d?[-/.]{_YEAR}
    | {_DAY}[ -](?:of[ ]|de[ ])?(?!may[ ](?:be|have|not|take)\b){_MONTH}
      (?:\.?,?[ -](?:del?[ ])?{_YEAR})?
    | {_MONTH}\.?[ ](?:{_DAY}(?:[ ]?,?[ ]{_YEAR})?|(?:of[ ]|del?[ ])?{_YEAR})
"""
CLOCK = r"\d\d?(?::\d\d(?::\d\d(?:\.\d{1,9})?)?z?)?[ ]?[ap]\.?m\b|\d\d?:\d\d(?::[\d.]{2,12})?z?\b"

_SCALE = rf"(?:{one_of(SCALES)})\b"
_WORD = rf"(?:{one_of(NUMBERS)})\b"
_SPELLED = rf"""(?:{_WORD}|mil\b)
    (?:[ -]{_SCALE}(?:[ ](?:and[ ])?{_WORD})?
     | (?:(?<=ty)[ -]|(?<=nta)[ ]y[ ]|(?:(?<=nto)|(?<=ntos)|(?<=mil))[ ]){_WORD}){{0,6}}"""
_DIGITS = rf"\d{{1,18}}+(?>[.,{GROUP}]\d{{1,9}}+){{0,5}}+(?!\d)"
_NUMBER = rf"(?:{_DIGITS}(?:[ ]?{_SCALE}|st\b|nd\b|rd\b|th\b)?|{_SPELLED})"
QUANTITY = rf"""
    (?P<minus>(?<![^\s(])-)?
    (?P<currency>[$€£¥]|usd|eur|gbp)?(?(currency)[ ]?)
    (?P<number>{_NUMBER}|(?:(?<=in[ ])|(?<=for[ ]))an?(?=[ ](?:hour|day|week|month|year)\b))
    (?:(?:[ ]?-[ ]?|[ ](?:to|a|and|y|or|o)[ ])(?=\w)(?P<upper>{_NUMBER})(?=[ -]?(?:%|
        (?:(?:business|working|calendar)[ ])?(?:{one_of(UNITS)})\b)))?
    (?:[ -]?(?:(?:business|working|calendar)[ ])?
       (?P<unit>[%$€£¥](?!\d)|(?:per[ ]cent|por[ ]ciento|{one_of(filter(str.isalpha, UNITS))})\b))?
"""
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}")
_LEADING_DIGITS = re.compile(_DIGITS)
_RUN = re.compile(r"\d+|[^\W\d_]+")


def identifier(spelling: str, plain: str) -> Term:
    runs = _RUN.findall(plain)
    # People shorten "credit_card_4821" to "card 4821", but "A-1" says nothing of a 1.
    parts = tuple(run for run in runs if run.isdigit() and len(run) > 3)
    return Term(spelling, ("#" + "-".join(runs),), parts, is_figure=True)


def clock(spelling: str, plain: str) -> Term:
    hour, minute, *_ = *map(int, re.findall(r"\d+", plain)), 0
    if plain.endswith("m"):
        hour = hour % 12 + 12 * ("p" in plain)
    return Term(spelling, (f"{hour}:{minute}",), kind="clock", is_figure=True)


def date(spelling: str, plain: str) -> Term:
    runs = _RUN.findall(plain)
    year = next((run for run in runs if run.isdigit() and len(run) == 4), "")
    small = [str(int(run)) for run in runs if run.isdigit() and len(run) < 4]
    if month := next((MONTHS[run] for run in runs if run in MONTHS), None):
        readings = [(str(month), "".join(small))]
    else:
        first, second = small
        readings = [(first, second)] if runs[0] == year else [(first, second), (second, first)]
    keys = tuple(f"{year}/{month}/{day}" for month, day in readings)
    coarser = [key for m, d in readings for key in (f"{year}/{m}/", f"/{m}/{d}", f"/{m}/")]
    pieces = (year, keys[0].removeprefix(year)) if year else ()
    return Term(spelling, keys, (year, *coarser), pieces, "date", is_figure=True)


def quantities(spelling: str, match: re.Match[str]) -> list[Term]:
    """Both ends of a range take its unit. A currency is a term of its own."""
    unit = match["currency"] or match["unit"] or ""
    sign = -1 if match["minus"] else 1
    terms = []
    for number in filter(None, match.group("number", "upper")):
        values = [sign * value for value in _values(number)]
        terms.append(quantity(spelling, values, "%" if " " in unit else unit))
    return [*terms, currency(spelling, unit)] if unit in CURRENCIES else terms


def quantity(spelling: str, values: list[Decimal], unit: str) -> Term:
    numbers = tuple(map(_key, values))
    unitless = tuple([f"{number} of anything" for number in numbers])
    if not unit:
        return Term(spelling, numbers, unitless, kind="number", is_figure=True)
    kind, size = UNITS[unit]
    keys = tuple([f"{_key(value * size)} {kind}" for value in values])
    return Term(spelling, keys, numbers, unitless[:1], kind, is_figure=True)


def currency(spelling: str, name: str) -> Term:
    return Term(spelling, (CURRENCIES[name],), kind="currency")


def _key(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _values(number: str) -> list[Decimal]:
    if number.isdecimal():
        return [Decimal(number)]
    digits = _LEADING_DIGITS.match(number)
    if not digits:
        return [Decimal(_spelled(number))]
    scale = SCALES.get(number[digits.end() :].strip(), 1)
    return [Decimal(reading) * scale for reading in _readings(digits[0].replace(GROUP, ""))]


def _readings(digits: str) -> list[str]:
    """`1,200` and `1.200` are twelve hundred. `1.234` may also be a fraction."""
    *whole, last = digits.replace(",", ".").split(".")
    fraction = f"{''.join(whole)}.{last}" if whole else last
    if not _GROUPED.fullmatch(digits):
        return [fraction]
    ambiguous = digits.count(".") == 1 and not digits.endswith("0")
    return ["".join([*whole, last]), *[fraction] * ambiguous]


def _spelled(number: str) -> int:
    total = group = 0
    for word in _RUN.findall(number):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += NUMBERS.get(word, 0)
    return total + group if number not in ("a", "an") else 1
